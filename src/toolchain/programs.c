#include "toolchain/programs.h"

#include "base/path.h"
#include "os/env.h"
#include "os/file.h"

#include <string.h>

bool program_is_named_launcher(const char *path)
{
    return str_among(path_name(path), (const char *const[]){"archway", "ccache", "sccache", NULL});
}

bool program_is_launcher(Arena *arena, const char *path)
{
    const char *real = file_real_path(arena, path);
    return program_is_named_launcher(real ? real : path);
}

StrList program_candidates(Arena *arena, const char *name, const char *search_path)
{
    StrList found = {0}, programs = {0};
    if (!strchr(name, '/'))
        found = env_find_programs(arena, name, search_path ? search_path : "");
    else if (env_find_program(arena, name))
        strlist_push(arena, &found, name);

    for (size_t i = 0; i < found.count; i++)
        if (!program_is_launcher(arena, found.items[i]))
            strlist_push(arena, &programs, found.items[i]);
    return programs;
}

const char *program_find(Arena *arena, const char *name, const char *search_path)
{
    StrList programs = program_candidates(arena, name, search_path);
    return programs.count ? programs.items[0] : NULL;
}

StrList program_folders(Arena *arena, StrList roots, StrList environment)
{
    const char *search_path = env_get_changed(environment, "PATH");
    StrList listed = str_split(arena, search_path ? search_path : "", ":"), folders = {0};
    for (size_t i = 0; i < roots.count; i++)
        strlist_push_unique(arena, &folders, path_join(arena, roots.items[i], "bin"));
    for (size_t i = 0; i < listed.count; i++)
        strlist_push_unique(arena, &folders, listed.items[i]);
    return folders;
}
