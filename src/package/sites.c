#include "package/sites.h"

#include "base/path.h"
#include "os/folder.h"
#include "package/wheel_text.h"

#include <string.h>

static StrList paths_in(Arena *arena, const char *folder)
{
    FolderEntries entries = {0};
    StrList paths = {0};
    folder_list(arena, folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++)
        strlist_push(arena, &paths, path_join(arena, folder, entries.items[i].name));
    return paths;
}

const char *site_find(Arena *arena, const char *site, const char *package)
{
    StrList paths = paths_in(arena, site);
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_name(paths.items[i]);
        size_t length = strcspn(name, "-");
        if (str_ends(name + length, ".dist-info") &&
            str_equal(wheel_normalise(arena, str_slice(arena, name, length), '-'), package))
            return paths.items[i];
    }
    return NULL;
}

const char *site_pin(Arena *arena, const char *package, const char *info_folder)
{
    const char *version = strchr(path_without_extension(arena, path_name(info_folder)), '-') + 1;
    return str_format(arena, "%s==%.*s", package, (int)strcspn(version, "+"), version);
}

StrList sites_of_prefix(Arena *arena, const char *prefix)
{
    StrList sites = {0}, folders = paths_in(arena, path_join(arena, prefix, "lib"));
    for (size_t i = 0; i < folders.count; i++)
        if (str_starts(path_name(folders.items[i]), "python"))
            strlist_push(arena, &sites, path_join(arena, folders.items[i], "site-packages"));
    return sites;
}

StrList sites_of_target(Arena *arena, const char *folder)
{
    StrList sites = sites_of_prefix(arena, path_join(arena, folder, "python/1/env"));
    strlist_push(arena, &sites, path_join(arena, folder, "python/1/packages"));
    return sites;
}

bool requirement_has_version(const char *requirement)
{
    return strpbrk(requirement, "<>=~@") != NULL;
}
