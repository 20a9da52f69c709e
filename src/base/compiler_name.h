// What counts as a compiler, by its name alone. The preload library runs this before libc is
// ready, so it includes no other header of ours and calls nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum CompilerName {
    NAMED_OTHER,
    NAMED_GCC,
    NAMED_NVCC,
    NAMED_HIPCC
} CompilerName;

// Where `word` starts, if the text from `name` to `end` finishes with it. Else NULL.
static inline const char *name_ending(const char *name, const char *end, const char *word)
{
    const char *last = word;
    while (*last)
        last++;
    while (last > word)
        if (end == name || *--end != *--last)
            return NULL;
    return end;
}

// Where the name ends without "-12", "-13.0" or MinGW's "-posix".
static inline const char *name_unversioned_end(const char *name, const char *end)
{
    const char *threads = name_ending(name, end, "-posix");
    threads = threads ? threads : name_ending(name, end, "-win32");
    end = threads ? threads : end;
    const char *digits = end;
    while (digits > name && ((digits[-1] >= '0' && digits[-1] <= '9') || digits[-1] == '.'))
        digits--;
    return digits < end && digits > name && digits[-1] == '-' ? digits - 1 : end;
}

// Whether the name is `word`, alone or after a prefix with at least `dashes` dashes.
static inline bool name_is_tool(const char *name, const char *end, const char *word, int dashes)
{
    const char *start = name_ending(name, end, word);
    if (!start || start == name)
        return start != NULL;
    for (const char *c = name; c < start; c++)
        dashes -= *c == '-';
    return start[-1] == '-' && dashes <= 0 && name[0] != '-';
}

// `program` may be a path. cc, g++-12, aarch64-linux-gnu-gcc and clang++ are NAMED_GCC.
static inline CompilerName compiler_name(const char *program)
{
    const char *name = program, *end = program;
    for (; *end; end++)
        if (*end == '/')
            name = end + 1;
    end = name_unversioned_end(name, end);
    if (name_ending(name, end, "nvcc") == name)
        return NAMED_NVCC;
    if (name_ending(name, end, "hipcc") == name)
        return NAMED_HIPCC;
    if (name_ending(name, end, "amdclang") == name || name_ending(name, end, "amdclang++") == name)
        return NAMED_GCC;
    // "cc" and "c++" end other names too, so before them only a whole target counts.
    bool gcc_like = name_is_tool(name, end, "gcc", 1) || name_is_tool(name, end, "g++", 1) ||
                    name_is_tool(name, end, "clang", 1) || name_is_tool(name, end, "clang++", 1) ||
                    name_is_tool(name, end, "cc", 3) || name_is_tool(name, end, "c++", 3);
    return gcc_like ? NAMED_GCC : NAMED_OTHER;
}
