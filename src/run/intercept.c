#include "run/intercept.h"

#include "base/interception.h"
#include "base/path.h"
#include "format/digest.h"
#include "os/env.h"
#include "os/folder.h"
#include "remote/helper.h"

#include <string.h>

// The loader splits LD_PRELOAD at spaces and colons, expands `$`, and has no escapes.
static bool fits_preload(const char *path)
{
    return path_is_absolute(path) && !strpbrk(path, " :$");
}

// A link in the cache is best, as it stays for any server that the build leaves running.
static const char *link_library(Arena *arena, const char *library, const char *cache,
                                Interception *interception, Error *error)
{
    const char *link = str_format(arena, "%s/preload/%.16s/" PRELOAD_NAME, cache,
                                  digest_text(digest_of(bytes_of(library))).hex);
    if (fits_preload(link) && folder_make(path_folder(arena, link), NULL) &&
        file_make_link(library, link, NULL))
        return link;
    const char *temporary = fits_preload(folder_temporary()) ? folder_temporary() : "/tmp";
    interception->private_folder =
        folder_make_private(arena, path_join(arena, temporary, "archway-preload-"), error);
    if (!interception->private_folder)
        return NULL;
    link = path_join(arena, interception->private_folder, PRELOAD_NAME);
    return file_make_link(library, link, error) ? link : NULL;
}

static void set(Arena *arena, StrList *changes, const char *name, const char *value)
{
    strlist_push(arena, changes, value ? str_format(arena, "%s=%s", name, value) : name);
}

static void append(Arena *arena, StrList *changes, const char *name, const char *item)
{
    const char *list = env_get(name);
    if (!list || !strstr(list, item))
        set(arena, changes, name, list ? str_format(arena, "%s:%s", list, item) : item);
}

// Flags must reach the launchers, and paths must mean the same in whatever folder they start.
static void pass_settings(Arena *arena, const Settings *settings, StrList *changes)
{
    const char *file = env_get("ARCHWAY_SETTINGS");
    const char *real_file = file && !str_equal(file, "none") ? file_real_path(arena, file) : NULL;
    if (real_file)
        set(arena, changes, "ARCHWAY_SETTINGS", real_file);
    set(arena, changes, "ARCHWAY_CACHE", settings->cache);
    set(arena, changes, "ARCHWAY_BASE_DIR",
        settings->base_folders.count ? strlist_join(arena, settings->base_folders, ":") : "none");
    set(arena, changes, "ARCHWAY_JOURNAL", settings->journal);
    set(arena, changes, "ARCHWAY_REPRODUCIBLE", settings->reproducible ? "1" : "0");
    set(arena, changes, "ARCHWAY_VERIFY", str_format(arena, "%.9f", settings->verify_rate));
    set(arena, changes, "ARCHWAY_TIME_LIMIT", str_format(arena, "%.3f", settings->time_limit));
}

bool interception_open(Arena *arena, const Settings *settings, Interception *interception,
                       Error *error)
{
    *interception = (Interception){0};
    const char *library = env_find_companion(arena, PRELOAD_NAME, error);
    if (library && !fits_preload(library))
        library = link_library(arena, library, settings->cache, interception, error);
    if (!library)
        return false;

    StrList *changes = &interception->environment;
    append(arena, changes, "LD_PRELOAD", library);
    append(arena, changes, "ASAN_OPTIONS", ASAN_ANY_ORDER);
    set(arena, changes, LAUNCHER_VARIABLE, env_own_program(arena));
    // Where the library can't take ccache's place, this makes it start the compiler at once.
    set(arena, changes, "CCACHE_DISABLE", "1");
    pass_settings(arena, settings, changes);
    helper_share(arena, settings, changes);
    return true;
}

void interception_close(Interception *interception)
{
    if (interception->private_folder)
        folder_remove_tree(interception->private_folder, NULL);
    interception->private_folder = NULL;
}
