// Prints the flags that src/gpu makes, for tests that hand them to real compilers.
//   print_flags cpu                             a line "NAME CPU FLAG..." for each feature
//   print_flags compile|link MAJOR MINOR LIST   nvcc's flags, from the table of releases alone
#include "gpu/arch_list.h"
#include "gpu/cpu_features.h"

#include <stdio.h>
#include <stdlib.h>

static void print_features(Arena *arena)
{
    for (const char *const *name = cpu_feature_names(arena); *name; name++) {
        const CpuFeature *feature = cpu_feature_find(*name);
        StrList flags = cpu_feature_flags(arena, (CpuFeatures){&feature, 1, 1});
        printf("%s %s %s\n", *name, feature->cpu, strlist_join(arena, flags, " "));
    }
}

static bool print_archs(Arena *arena, char **words, Error *error)
{
    CudaSupport toolkit = {.version = {(unsigned)atoi(words[1]), (unsigned)atoi(words[2])}};
    ArchList list = {0};
    size_t fault;
    if (!arch_list_parse(arena, &list, words[3], 0, &fault, error) ||
        !arch_list_expand(arena, &list, &toolkit, NULL, 0, &list, &fault, error))
        return false;
    StrList flags = str_equal(words[0], "link") ? arch_list_link_flags(arena, &list)
                                                : arch_list_compile_flags(arena, &list);
    puts(strlist_join(arena, flags, " "));
    return true;
}

int main(int count, char **arguments)
{
    Arena arena = {0};
    Error error = {.message = "wrong usage"};
    bool ok = count == 2 || (count == 5 && print_archs(&arena, arguments + 1, &error));
    if (count == 2)
        print_features(&arena);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    arena_free(&arena);
    return ok ? 0 : 2;
}
