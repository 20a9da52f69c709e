#include "base/path.h"

#include <string.h>

bool path_is_absolute(const char *path)
{
    return path[0] == '/';
}

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    size_t length = strlen(folder);
    if (path_is_absolute(name) || length == 0)
        return name;
    char *joined = arena_alloc(arena, length + strlen(name) + 2);
    char *end = stpcpy(joined, folder);
    if (end[-1] != '/')
        *end++ = '/';
    stpcpy(end, name);
    return joined;
}

const char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : str_slice(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

const char *path_without_extension(Arena *arena, const char *path)
{
    return str_slice(arena, path, (size_t)(path_extension(path) - path));
}

const char *path_normalise(Arena *arena, const char *path)
{
    StrList parts = str_split(arena, path, "/");
    size_t kept = 0;
    for (size_t i = 0; i < parts.count; i++) {
        bool up = str_equal(parts.items[i], "..");
        if (up && kept && !str_equal(parts.items[kept - 1], ".."))
            kept--;
        else if (!str_equal(parts.items[i], ".") && !(up && path_is_absolute(path)))
            parts.items[kept++] = parts.items[i];
    }
    parts.count = kept;
    const char *joined = strlist_join(arena, parts, "/");
    if (path_is_absolute(path))
        return str_concat(arena, "/", joined);
    return kept ? joined : ".";
}

const char *path_inside(const char *path, const char *folder)
{
    if (str_equal(folder, "/"))
        return path_is_absolute(path) ? path : NULL;
    const char *rest = str_after(path, folder);
    return rest && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

const char *path_relative(Arena *arena, const char *folder, const char *path)
{
    StrList from = str_split(arena, str_equal(folder, ".") ? "" : folder, "/");
    StrList to = str_split(arena, str_equal(path, ".") ? "" : path, "/");
    size_t shared = 0;
    while (shared < from.count && shared < to.count &&
           str_equal(from.items[shared], to.items[shared]))
        shared++;
    StrList way = {0};
    for (size_t i = shared; i < from.count; i++)
        strlist_push(arena, &way, "..");
    for (size_t i = shared; i < to.count; i++)
        strlist_push(arena, &way, to.items[i]);
    return way.count ? strlist_join(arena, way, "/") : ".";
}
