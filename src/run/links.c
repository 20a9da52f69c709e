#include "run/links.h"

#include "base/compiler_name.h"
#include "base/path.h"
#include "compiler/compile.h"
#include "os/env.h"
#include "os/folder.h"
#include "toolchain/programs.h"

#include <string.h>

StrList links_default_names(Arena *arena)
{
    const char *search_path = env_get("PATH");
    StrList folders = str_split(arena, search_path ? search_path : "", ":");
    StrList names = {0};
    for (size_t i = 0; i < folders.count; i++) {
        FolderEntries entries = {0};
        folder_list(arena, folders.items[i], &entries, NULL);
        for (size_t j = 0; j < entries.count; j++) {
            const char *name = entries.items[j].name;
            if (compiler_name(name) != NAMED_OTHER && program_find(arena, name, search_path))
                strlist_push_unique(arena, &names, name);
        }
    }
    strlist_sort(names);
    return names;
}

// Nothing is lost by replacing a link to Archway, or one that leads nowhere since Archway moved.
static bool is_replaceable(Arena *arena, const char *path, const char *program)
{
    FileType type = file_link_info(path).type;
    if (type != FILE_LINK)
        return type == FILE_ABSENT;
    const char *target = file_real_path(arena, path);
    return !target || str_equal(path_name(target), path_name(program));
}

static bool check_name(Arena *arena, const char *folder, const char *name, const char *program,
                       Error *error)
{
    if (strchr(name, '/') || compiler_name(name) == NAMED_OTHER) {
        error_usage(error, "\"%s\" isn't the name of a compiler", name);
        return error_hint(error, "give names such as gcc, clang++-17 or nvcc");
    }
    const char *path = path_join(arena, folder, name);
    if (is_replaceable(arena, path, program))
        return true;
    error_set(error, "%s exists and isn't a link to Archway", path);
    return error_hint(error, "choose a folder of its own for the links");
}

bool links_make(Arena *arena, const char *folder, StrList names, Error *error)
{
    const char *program = env_own_program(arena);
    if (!program)
        return error_set(error, "can't find Archway's own program: is /proc mounted?");
    for (size_t i = 0; i < names.count; i++)
        if (!check_name(arena, folder, names.items[i], program, error))
            return false;
    if (!folder_make(folder, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!file_make_link(program, path_join(arena, folder, names.items[i]), error))
            return false;
    return true;
}
