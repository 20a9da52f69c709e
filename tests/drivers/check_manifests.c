// Parses each line of standard input as a manifest, and prints "ok" or the error, on one line.
#include "manifest/manifest.h"
#include "os/file.h"

#include <stdio.h>

int main(void)
{
    Buffer input = {0};
    if (!file_read("/dev/stdin", &input, NULL))
        return 2;
    Bytes rest = buffer_bytes(&input);
    for (Bytes line; bytes_next_line(&rest, &line);) {
        Arena arena = {0};
        Manifest manifest;
        Error error;
        bool ok = manifest_parse(&arena, ".", line, "linux-amd64", &manifest, &error);
        puts(ok ? "ok" : str_replace(&arena, error.message, "\n", " "));
        arena_free(&arena);
    }
    buffer_free(&input);
    return 0;
}
