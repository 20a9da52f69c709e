#include "manifest/exclusions.h"

#include "manifest/glob.h"

#include <string.h>

void exclusions_add(Arena *arena, Exclusions *exclusions, const char *pattern, size_t number)
{
    Exclusion exclusion = {pattern, number};
    const char *name = str_after(pattern, "**/");
    if (name && *name && !glob_has_wildcard(name) && !strchr(name, '/'))
        map_put(arena, &exclusions->names, name, arena_copy(arena, &exclusion, sizeof exclusion));
    else if (!glob_has_wildcard(pattern) && !str_ends(pattern, "/"))
        map_put(arena, &exclusions->paths, pattern,
                arena_copy(arena, &exclusion, sizeof exclusion));
    else
        VEC_PUSH(arena, &exclusions->others, exclusion);
}

static bool is_listed(const Map *listed, size_t first, const char *start, const char *end)
{
    const Exclusion *found = map_get_bytes(listed, (Bytes){start, (size_t)(end - start)});
    return found && found->number >= first;
}

bool exclusions_cover(const Exclusions *exclusions, size_t first, const char *path)
{
    for (const char *part = path; *part;) {
        const char *end = part + strcspn(part, "/");
        if (is_listed(&exclusions->paths, first, path, end) ||
            is_listed(&exclusions->names, first, part, end))
            return true;
        part = end + (*end == '/');
    }
    for (size_t i = 0; i < exclusions->others.count; i++) {
        const Exclusion *other = &exclusions->others.items[i];
        if (other->number >= first && glob_covers(other->pattern, path))
            return true;
    }
    return false;
}
