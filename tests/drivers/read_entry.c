// usage: read_entry FILE
// Prints the digest of each output in an entry of a remote cache. Exits 1 if the file isn't one.
#include "os/file.h"
#include "remote/entry.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    Arena arena = {0};
    Buffer file = {0};
    Entry entry = {0};
    bool read = count == 2 && file_read(arguments[1], &file, NULL) &&
                entry_read(&arena, buffer_bytes(&file), &entry);
    for (size_t i = 0; i < entry.results.count; i++)
        for (size_t j = 0; j < entry.results.items[i].blobs.count; j++)
            puts(digest_text(entry.results.items[i].blobs.items[j].content).hex);
    buffer_free(&file);
    arena_free(&arena);
    return !read;
}
