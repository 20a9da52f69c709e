#include "toolchain/host.h"

#include "format/quoting.h"
#include "os/env.h"
#include "os/file.h"
#include "toolchain/programs.h"

typedef struct ToolSearch {
    const char *description;
    const char *package;      // what to install
    const char *variables[4]; // the first that is set decides
    const char *names[4];     // otherwise the first of these on PATH
} ToolSearch;

static const ToolSearch SEARCHES[HOST_TOOL_COUNT] = {
    [HOST_CC] = {"C compiler", "gcc", {"CC"}, {"cc", "gcc", "clang"}},
    [HOST_CXX] = {"C++ compiler", "g++", {"CXX"}, {"c++", "g++", "clang++"}},
    [HOST_AR] = {"archiver", "binutils", {"AR"}, {"ar", "llvm-ar"}},
    [HOST_CUDA_CXX] = {"C++ compiler for nvcc",
                       "g++",
                       {"CUDAHOSTCXX", "NVCC_CCBIN", "CXX"},
                       {"g++", "c++", "clang++"}},
};

// The value is a path, which may have spaces, or a command such as "ccache gcc -m32".
static StrList words_of(Arena *arena, const char *value)
{
    StrList words = {0};
    if (file_is_regular(value))
        strlist_push(arena, &words, value);
    else
        words = split_response_file(arena, value);
    return words;
}

static bool find_named(Arena *arena, const char *variable, const char *value,
                       const char *search_path, StrList *command, Error *error)
{
    StrList words = words_of(arena, value);
    size_t first = 0;
    while (first + 1 < words.count && words.items[first + 1][0] != '-' &&
           program_is_launcher(arena, words.items[first]))
        first++;

    const char *path = words.count ? program_find(arena, words.items[first], search_path) : NULL;
    if (!path) {
        error_set(error, "%s is \"%s\", but there is no such program", variable, value);
        return error_hint(error, "correct %s, or unset it to use the one on PATH", variable);
    }
    strlist_push(arena, command, path);
    for (size_t i = first + 1; i < words.count; i++)
        strlist_push(arena, command, words.items[i]);
    return true;
}

bool host_tool_find(Arena *arena, HostTool tool, StrList environment, StrList *command,
                    Error *error)
{
    const ToolSearch *search = &SEARCHES[tool];
    const char *search_path = env_get_changed(environment, "PATH");
    *command = (StrList){0};

    for (const char *const *variable = search->variables; *variable; variable++) {
        const char *value = env_get_changed(environment, *variable);
        if (value)
            return find_named(arena, *variable, value, search_path, command, error);
    }
    for (const char *const *name = search->names; *name; name++) {
        const char *path = program_find(arena, *name, search_path);
        if (path) {
            strlist_push(arena, command, path);
            return true;
        }
    }
    error_set(error, "there is no %s on PATH", search->description);
    return error_hint(error, "install %s, or set %s", search->package, search->variables[0]);
}
