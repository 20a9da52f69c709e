#include "harness.h"

#include "os/file.h"

static const Harness *chosen;

void harness_require(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "%s: this doesn't hold: %s\n", chosen->name, condition);
    abort();
}

const char *harness_text(Arena *arena, Bytes input)
{
    return str_copy(arena, str_slice(arena, input.data, input.size));
}

const char *harness_file(const char *path, Bytes content)
{
    REQUIRE(file_write(path, content, NULL));
    return path;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const Harness *const TABLES[] = {BINARY_HARNESSES, COMPILER_HARNESSES, PROJECT_HARNESSES,
                                            RECORD_HARNESSES, SHIPPED_HARNESSES};
    const char *name = *argc > 1 ? str_after((*argv)[1], "--harness=") : NULL;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const Harness *harness = TABLES[i]; harness->name; harness++)
            if (!name)
                puts(harness->name);
            else if (str_equal(name, harness->name))
                chosen = harness;
    if (!chosen)
        exit(name ? 2 : 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    Arena arena = {0};
    chosen->run(&arena, (Bytes){(const char *)data, size});
    arena_free(&arena);
    return 0;
}
