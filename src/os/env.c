#include "os/env.h"

#include "base/path.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *env_get(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void env_set(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

StrList env_all(Arena *arena)
{
    StrList all = {0};
    strlist_push_array(arena, &all, (const char *const *)environ);
    return all;
}

const char *env_get_changed(StrList changes, const char *name)
{
    for (size_t i = changes.count; i-- > 0;) {
        const char *rest = str_after(changes.items[i], name);
        if (rest && (*rest == '=' || *rest == '\0'))
            return rest[0] && rest[1] ? rest + 1 : NULL;
    }
    return env_get(name);
}

const char *env_own_program(Arena *arena)
{
    return file_real_path(arena, "/proc/self/exe");
}

const char *env_find_companion(Arena *arena, const char *name, Error *error)
{
    const char *program = env_own_program(arena);
    if (!program) {
        error_set(error, "can't find Archway's own program: is /proc mounted?");
        return NULL;
    }
    const char *folder = path_folder(arena, program);
    const char *installed = path_join(arena, path_folder(arena, folder), "lib/archway");
    const char *places[] = {folder, installed};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = path_join(arena, places[i], name);
        if (file_is_regular(path))
            return path;
    }
    error_set(error, "%s is neither in %s nor in %s", name, folder, installed);
    error_hint(error, "install Archway with `cmake --install`, or copy that file along with it");
    return NULL;
}

static bool is_program(const char *path)
{
    FileInfo info = file_info(path);
    return info.type == FILE_REGULAR && info.executable;
}

// Takes folders off the front of `*rest`, which ends as NULL, until one holds the program.
static const char *next_program(Arena *arena, const char *name, const char **rest)
{
    while (*rest) {
        size_t length = strcspn(*rest, ":");
        const char *path = path_join(arena, length ? str_slice(arena, *rest, length) : ".", name);
        *rest = (*rest)[length] ? *rest + length + 1 : NULL;
        if (is_program(path))
            return path;
    }
    return NULL;
}

StrList env_find_programs(Arena *arena, const char *name, const char *search_path)
{
    StrList found = {0};
    for (const char *path; (path = next_program(arena, name, &search_path));)
        strlist_push(arena, &found, path);
    return found;
}

const char *env_find_program_in(Arena *arena, const char *name, const char *search_path)
{
    if (strchr(name, '/'))
        return is_program(name) ? name : NULL;
    search_path = search_path ? search_path : "/usr/bin:/bin";
    return next_program(arena, name, &search_path);
}

const char *env_find_program(Arena *arena, const char *name)
{
    return env_find_program_in(arena, name, env_get("PATH"));
}
