// What people write.
#include "base/path.h"
#include "base/units.h"
#include "generate/init_lists.h"
#include "generate/init_outline.h"
#include "harness.h"
#include "inspect/wanted.h"
#include "manifest/glob.h"
#include "manifest/override.h"
#include "settings/file.h"

static void fuzz_manifest(Arena *arena, Bytes input)
{
    Manifest manifest;
    Error error;
    if (!manifest_parse(arena, "/absent", input, "linux-amd64", &manifest, &error))
        REQUIRE(error.usage && str_starts(error.message, MANIFEST_NAME ":"));
}

static void fuzz_settings(Arena *arena, Bytes input)
{
    Error error;
    if (!settings_read_file(arena, &(Settings){0}, harness_file("settings", input), &error))
        REQUIRE(error.usage && str_starts(error.message, "settings:"));
}

static const char *arch_words(Arena *arena, const ArchList *list)
{
    return strlist_join(arena, arch_list_words(arena, list), " ");
}

static void read_archs(Arena *arena, const char *text)
{
    size_t fault = 0;
    Error error;
    ArchList list = {0}, again = {0};
    if (arch_list_parse(arena, &list, text, 0, &fault, &error) && !list.sets.count) {
        REQUIRE(arch_list_parse(arena, &again, arch_words(arena, &list), 0, &fault, &error));
        REQUIRE(str_equal(arch_words(arena, &list), arch_words(arena, &again)));
    }
    amd_list_parse(arena, text, &(AmdList){0}, &fault, &error);
    wanted_parse(arena, text, &(WantedGpus){0}, &error);
}

// The values of flags and keys.
static void fuzz_words(Arena *arena, Bytes input)
{
    const char *text = harness_text(arena, input);
    Error error;
    read_archs(arena, text);
    driver_parse(text, &(CudaVersion){0}, &error);
    size_parse(text, &(uint64_t){0});
    cpu_feature_find(text);
    StrList patterns = {0};
    glob_alternatives(arena, text, &patterns, &error);
    for (size_t i = 0; i < patterns.count; i++)
        glob_covers(path_normalise(arena, patterns.items[i]), "src/a/a/a/a/a/a/a/a/a/a/kernel.cu");
    override_apply(arena, document_parse(arena, "", bytes_of("a: {b.c: [d], e: f}"), NULL), text,
                   &error);
}

static void fuzz_init(Arena *arena, Bytes input)
{
    init_outline(arena, harness_text(arena, input));
    harness_file("CMakeLists.txt", input);
    init_read_lists(arena);
}

const Harness PROJECT_HARNESSES[] = {
    {"manifest", fuzz_manifest},
    {"settings", fuzz_settings},
    {"words", fuzz_words},
    {"init", fuzz_init},
    {0},
};
