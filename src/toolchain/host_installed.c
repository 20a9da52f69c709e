// Every C++ compiler in the folders that are searched, not only the default one.
#include "base/compiler_name.h"
#include "base/map.h"
#include "base/path.h"
#include "os/folder.h"
#include "toolchain/host.h"
#include "toolchain/programs.h"

#include <stdlib.h>
#include <string.h>

typedef struct Installed {
    const char *path;
    bool clang;
    unsigned long version; // from its name, or 0
    size_t order;
} Installed;

static int compare(const void *first, const void *second)
{
    const Installed *a = first, *b = second;
    if (a->clang != b->clang)
        return a->clang - b->clang;
    if (a->version != b->version)
        return a->version > b->version ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static bool read_name(const char *name, const Platform *platform, Installed *found)
{
    const char *end = name_unversioned_end(name, name + strlen(name));
    found->clang = name_is_tool(name, end, "clang++", 1);
    if (!found->clang && !name_is_tool(name, end, "g++", 1))
        return false;
    found->version = *end ? strtoul(end + 1, NULL, 10) : 0;
    bool bare = name_ending(name, end, found->clang ? "clang++" : "g++") == name;
    return bare ? !platform_is_cross(platform) : platform_of_triple(name) == platform;
}

// Debian's g++ is a link to g++-12, which says more. Both are one compiler.
StrList host_compilers_installed(Arena *arena, const HostSearch *search)
{
    VEC(Installed) all = {0};
    StrList folders = program_folders(arena, search->roots, search->environment);
    for (size_t i = 0; i < folders.count; i++) {
        FolderEntries entries = {0};
        folder_list(arena, folders.items[i], &entries, NULL);
        for (size_t j = 0; j < entries.count; j++) {
            Installed found = {.order = all.count};
            if (!read_name(entries.items[j].name, search->platform, &found))
                continue;
            found.path = path_join(arena, folders.items[i], entries.items[j].name);
            if (program_is_tool(arena, found.path))
                VEC_PUSH(arena, &all, found);
        }
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare);

    StrList paths = {0};
    Map seen = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *real = file_real_path(arena, all.items[i].path);
        if (real && map_add(arena, &seen, real))
            strlist_push(arena, &paths, all.items[i].path);
    }
    return paths;
}
