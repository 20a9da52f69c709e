// compare_outputs OURS PLAIN: prints what the comparison behind --verify makes of two files.
// With --damage it checks instead that every cut and changed copy of OURS is survived.
#include "inspect/compare.h"
#include "os/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_same(Bytes ours, Bytes plain)
{
    // A copy of the exact size lets ASan see a read past the end.
    char *copy = memcpy(heap_alloc(ours.size), ours.data, ours.size);
    Arena arena = {0};
    Comparison result = compare_outputs(&arena, (Bytes){copy, ours.size}, plain);
    arena_free(&arena);
    free(copy);
    return result.difference == DIFFERENCE_NONE;
}

static void damage(Buffer *ours, Bytes plain, size_t stride)
{
    size_t tried = 0, cuts_noticed = 0, changes_noticed = 0;
    for (size_t at = 0; at < ours->size; at += stride, tried++) {
        cuts_noticed += !is_same((Bytes){ours->data, at}, plain);
        ours->data[at] ^= (char)(1 << tried % 8);
        changes_noticed += !is_same(buffer_bytes(ours), plain);
        ours->data[at] ^= (char)(1 << tried % 8);
    }
    printf("%zu %zu %zu\n", tried, cuts_noticed, changes_noticed);
}

static void compare(Bytes ours, Bytes plain)
{
    static const char *const words[] = {"same", "host: ", "device: "};
    Arena arena = {0};
    Comparison result = compare_outputs(&arena, ours, plain);
    printf("%s%s%s\n", words[result.difference], result.where ? result.where : "",
           result.partial ? " (partial)" : "");
    arena_free(&arena);
}

int main(int count, char **arguments)
{
    Buffer ours = {0}, plain = {0};
    Error error = {.message = "usage: compare_outputs OURS PLAIN [--damage STRIDE]"};
    bool ready = (count == 3 || (count == 5 && str_equal(arguments[3], "--damage"))) &&
                 file_read(arguments[1], &ours, &error) && file_read(arguments[2], &plain, &error);
    if (!ready)
        fprintf(stderr, "%s\n", error.message);
    else if (count == 5)
        damage(&ours, buffer_bytes(&plain), strtoul(arguments[4], NULL, 10));
    else
        compare(buffer_bytes(&ours), buffer_bytes(&plain));
    buffer_free(&ours);
    buffer_free(&plain);
    return ready ? 0 : 2;
}
