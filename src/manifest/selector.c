#include "manifest/selector.h"

#include "manifest/glob.h"
#include "manifest/values.h"

#include <string.h>
#include <strings.h>

// Each table pairs a spelling with our name for it, and ends with NULL.
typedef const char *const Spelling[2];

static Spelling systems[] = {{"linux", "linux"},
                             {"windows", "windows"},
                             {"darwin", "darwin"},
                             {"macos", "darwin"},
                             {NULL, NULL}};
static Spelling cpus[] = {{"amd64", "amd64"}, {"x86_64", "amd64"},  {"x86-64", "amd64"},
                          {"arm64", "arm64"}, {"aarch64", "arm64"}, {NULL, NULL}};
static Spelling backends[] = {[BACKEND_CPU] = {"cpu", "cpu"},
                              [BACKEND_CUDA] = {"cuda", "cuda"},
                              [BACKEND_ROCM] = {"rocm", "rocm"},
                              [BACKEND_METAL] = {"metal", "metal"},
                              {NULL, NULL}};

static const char *look_up(Spelling *table, const char *text, size_t length)
{
    for (; (*table)[0]; table++)
        if (strlen((*table)[0]) == length && strncasecmp((*table)[0], text, length) == 0)
            return (*table)[1];
    return NULL;
}

// What a selector asks for; NULL where it doesn't care.
typedef struct Meaning {
    const char *os, *cpu, *backend;
} Meaning;

static bool find_meaning(const char *text, Meaning *meaning)
{
    size_t length = strlen(text);
    *meaning = (Meaning){look_up(systems, text, length), look_up(cpus, text, length),
                         look_up(backends, text, length)};
    if (meaning->os || meaning->cpu || meaning->backend)
        return true;
    size_t half = strcspn(text, "-/");
    meaning->os = look_up(systems, text, half);
    meaning->cpu = text[half] ? look_up(cpus, text + half + 1, length - half - 1) : NULL;
    return meaning->os && meaning->cpu;
}

const char *platform_parse(Arena *arena, const char *text)
{
    Meaning meaning;
    if (!find_meaning(text, &meaning) || !meaning.os || !meaning.cpu)
        return NULL;
    return str_format(arena, "%s-%s", meaning.os, meaning.cpu);
}

const char *platform_os(const char *platform)
{
    const char *os = look_up(systems, platform, strcspn(platform, "-"));
    return os ? os : "";
}

const char *platform_cpu(const char *platform)
{
    const char *dash = strchr(platform, '-');
    return dash ? dash + 1 : "";
}

const char *manifest_backend_name(Backend backend)
{
    return backends[backend][1];
}

bool manifest_selects(const char *selector, const Variant *variant)
{
    Meaning wanted;
    if (!find_meaning(selector, &wanted))
        return glob_matches_name(selector, variant->name);
    if (wanted.backend)
        return str_equal(wanted.backend, manifest_backend_name(variant->backend));
    return (!wanted.os || str_equal(wanted.os, platform_os(variant->platform))) &&
           (!wanted.cpu || str_equal(wanted.cpu, platform_cpu(variant->platform)));
}

bool selector_check(Arena *arena, Word selector, const Manifest *manifest, Error *error)
{
    Meaning meaning;
    if (find_meaning(selector.text, &meaning))
        return true;
    for (size_t i = 0; i < manifest->variants.count; i++)
        if (glob_matches_name(selector.text, manifest->variants.items[i].name))
            return true;

    StrList choices = {0};
    for (size_t i = 0; i < manifest->variants.count; i++)
        strlist_push(arena, &choices, manifest->variants.items[i].name);
    Spelling *tables[] = {backends, systems, cpus};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (Spelling *row = tables[i]; (*row)[0]; row++)
            strlist_push_unique(arena, &choices, (*row)[1]);
    strlist_push(arena, &choices, NULL);
    manifest_error(error, selector.at,
                   "\"%s\" matches no variant, and is no back end, OS, CPU or platform",
                   selector.text);
    return value_suggest(arena, selector.text, choices.items, error);
}
