#include "toolchain/go.h"

#include "base/map.h"
#include "base/path.h"
#include "os/env.h"
#include "os/file.h"
#include "toolchain/programs.h"

StrList go_search(Arena *arena, StrList roots, StrList environment)
{
    static const char *const VARIABLES[] = {"GOROOT", "CONDA_PREFIX", NULL};
    StrList folders = program_folders(arena, roots, environment);
    for (const char *const *name = VARIABLES; *name; name++) {
        const char *root = env_get_changed(environment, *name);
        if (root)
            strlist_push(arena, &folders, path_join(arena, root, "bin"));
    }
    strlist_push(arena, &folders, "/usr/local/go/bin");

    StrList found = {0};
    Map seen = {0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = env_find_program(arena, path_join(arena, folders.items[i], "go"));
        const char *real = path ? file_real_path(arena, path) : NULL;
        if (real && map_add(arena, &seen, real))
            strlist_push(arena, &found, path);
    }
    return found;
}
