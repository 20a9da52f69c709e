#include "gpu/cpu_features.h"

#include <ctype.h>
#include <string.h>

// A level's flag is -march=, and later rows are higher levels. On ARM64 a feature's "+name" goes
// on the end of that flag, and the level before it is the lowest that has the feature.
static const CpuFeature features_table[] = {
    {"x86-64", "amd64", "-march=x86-64", "x86-64-v1"},
    {"x86-64-v2", "amd64", "-march=x86-64-v2", ""},
    {"x86-64-v3", "amd64", "-march=x86-64-v3", ""},
    {"x86-64-v4", "amd64", "-march=x86-64-v4", ""},
    {"sse2", "amd64", "-msse2", ""},
    {"sse3", "amd64", "-msse3", "pni"},
    {"ssse3", "amd64", "-mssse3", ""},
    {"sse4.1", "amd64", "-msse4.1", ""},
    {"sse4.2", "amd64", "-msse4.2", ""},
    {"popcnt", "amd64", "-mpopcnt", ""},
    {"pclmul", "amd64", "-mpclmul", "pclmulqdq"},
    {"aesni", "amd64", "-maes", ""},
    {"sha-ni", "amd64", "-msha", ""},
    {"avx", "amd64", "-mavx", ""},
    {"f16c", "amd64", "-mf16c", ""},
    {"fma", "amd64", "-mfma", "fma3"},
    {"avx2", "amd64", "-mavx2", ""},
    {"bmi", "amd64", "-mbmi", "bmi1"},
    {"bmi2", "amd64", "-mbmi2", ""},
    {"lzcnt", "amd64", "-mlzcnt", "abm"},
    {"movbe", "amd64", "-mmovbe", ""},
    {"gfni", "amd64", "-mgfni", ""},
    {"vaes", "amd64", "-mvaes", ""},
    {"vpclmulqdq", "amd64", "-mvpclmulqdq", ""},
    {"avx-vnni", "amd64", "-mavxvnni", "vnni"},
    {"avx512", "amd64", "-mavx512f -mavx512cd -mavx512vl -mavx512dq -mavx512bw", ""},
    {"avx512f", "amd64", "-mavx512f", ""},
    {"avx512cd", "amd64", "-mavx512cd", ""},
    {"avx512vl", "amd64", "-mavx512vl", ""},
    {"avx512dq", "amd64", "-mavx512dq", ""},
    {"avx512bw", "amd64", "-mavx512bw", ""},
    {"avx512ifma", "amd64", "-mavx512ifma", ""},
    {"avx512vbmi", "amd64", "-mavx512vbmi", ""},
    {"avx512vbmi2", "amd64", "-mavx512vbmi2", ""},
    {"avx512vnni", "amd64", "-mavx512vnni", ""},
    {"avx512bitalg", "amd64", "-mavx512bitalg", ""},
    {"avx512vpopcntdq", "amd64", "-mavx512vpopcntdq", ""},
    {"avx512bf16", "amd64", "-mavx512bf16", ""},
    {"avx512fp16", "amd64", "-mavx512fp16", ""},
    {"amx", "amd64", "-mamx-tile -mamx-int8 -mamx-bf16", ""},
    {"amx-tile", "amd64", "-mamx-tile", ""},
    {"amx-int8", "amd64", "-mamx-tile -mamx-int8", ""},
    {"amx-bf16", "amd64", "-mamx-tile -mamx-bf16", ""},

    {"armv8-a", "arm64", "-march=armv8-a", "armv8 armv8.0-a"},
    {"armv8.1-a", "arm64", "-march=armv8.1-a", "armv8.1"},
    {"armv8.2-a", "arm64", "-march=armv8.2-a", "armv8.2"},
    {"armv8.3-a", "arm64", "-march=armv8.3-a", "armv8.3"},
    {"armv8.4-a", "arm64", "-march=armv8.4-a", "armv8.4"},
    {"armv8.5-a", "arm64", "-march=armv8.5-a", "armv8.5"},
    {"armv8.6-a", "arm64", "-march=armv8.6-a", "armv8.6"},
    {"armv9-a", "arm64", "-march=armv9-a", "armv9 armv9.0-a"},
    {"neon", "arm64", "-march=armv8-a", "asimd"},
    {"crc", "arm64", "-march=armv8-a +crc", "crc32"},
    {"crypto", "arm64", "-march=armv8-a +crypto", ""},
    {"lse", "arm64", "-march=armv8-a +lse", "atomics"},
    {"fp16", "arm64", "-march=armv8.2-a +fp16", "asimdhp"},
    {"fp16fml", "arm64", "-march=armv8.2-a +fp16fml", "asimdfhm"},
    {"dotprod", "arm64", "-march=armv8.2-a +dotprod", "asimddp"},
    {"i8mm", "arm64", "-march=armv8.2-a +i8mm", ""},
    {"bf16", "arm64", "-march=armv8.2-a +bf16", ""},
    {"sve", "arm64", "-march=armv8.2-a +sve", ""},
    {"sve2", "arm64", "-march=armv8.5-a +sve2", ""},
    {"sme", "arm64", "-march=armv9-a +sme", ""},
};

// Whether `word` spells the name that ends at the next space.
static bool spells(const char *word, const char *name)
{
    for (;; word++, name++) {
        word += strspn(word, "._-");
        name += strspn(name, "._-");
        if (!*name || *name == ' ')
            return !*word;
        if (tolower((unsigned char)*word) != *name)
            return false;
    }
}

const CpuFeature *cpu_feature_find(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(features_table); i++) {
        if (spells(word, features_table[i].name))
            return &features_table[i];
        for (const char *alias = features_table[i].aliases; *alias; alias += strspn(alias, " ")) {
            if (spells(word, alias))
                return &features_table[i];
            alias += strcspn(alias, " ");
        }
    }
    return NULL;
}

const char *const *cpu_feature_names(Arena *arena)
{
    const char **names = ARENA_ARRAY(arena, const char *, COUNT_OF(features_table) + 1);
    for (size_t i = 0; i < COUNT_OF(features_table); i++)
        names[i] = features_table[i].name;
    return names;
}

static bool is_listed(CpuFeatures features, const CpuFeature *feature)
{
    for (size_t i = 0; i < features.count; i++)
        if (features.items[i] == feature)
            return true;
    return false;
}

StrList cpu_feature_flags(Arena *arena, CpuFeatures features)
{
    const CpuFeature *level = NULL;
    const char *extensions = "";
    StrList switches = {0};
    for (size_t i = 0; i < COUNT_OF(features_table); i++) {
        if (!is_listed(features, &features_table[i]))
            continue;
        StrList words = str_split(arena, features_table[i].flags, " ");
        for (size_t j = 0; j < words.count; j++) {
            const char *level_name = str_after(words.items[j], "-march=");
            const CpuFeature *needed = level_name ? cpu_feature_find(level_name) : NULL;
            if (needed)
                level = !level || needed > level ? needed : level;
            else if (words.items[j][0] == '+')
                extensions = str_concat(arena, extensions, words.items[j]);
            else
                strlist_push_unique(arena, &switches, words.items[j]);
        }
    }
    StrList flags = {0};
    if (level)
        strlist_push(arena, &flags, str_concat(arena, level->flags, extensions));
    strlist_extend(arena, &flags, switches);
    return flags;
}
