// Where the private folder goes.
#include "unpack/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MOST_PLACES = 4
};

typedef struct Places {
    const char *paths[MOST_PLACES];
    size_t count;
    const char *may_make; // the one that is made if it is missing, or NULL
    char cache[PATH_MAX];
} Places;

static const char *absolute_variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value == '/' ? value : NULL;
}

static void add_place(Places *places, const char *path)
{
    for (size_t i = 0; path && i < places->count; i++)
        if (!strcmp(places->paths[i], path))
            return;
    if (path)
        places->paths[places->count++] = path;
}

static void list_places(const ArchwayUnpacked *job, Places *places)
{
    const char *home = absolute_variable("HOME");
    struct stat status;
    places->may_make = job->in ? job->in : absolute_variable("XDG_CACHE_HOME");
    // Under sudo, HOME can be another user's.
    if (!places->may_make && home && stat(home, &status) == 0 && status.st_uid == geteuid() &&
        snprintf(places->cache, sizeof places->cache, "%s/.cache", home) < PATH_MAX)
        places->may_make = places->cache;
    add_place(places, places->may_make);
    if (job->in)
        return;
    add_place(places, absolute_variable("TMPDIR"));
    add_place(places, "/var/tmp");
    add_place(places, "/tmp");
}

// A failure shows when the folder is opened.
static void make_with_parents(const char *path)
{
    char part[PATH_MAX];
    for (size_t i = 1; i < sizeof part && path[i - 1]; i++) {
        if (path[i] == '/' || !path[i]) {
            snprintf(part, sizeof part, "%.*s", (int)i, path);
            mkdir(part, 0700);
        }
    }
}

static bool refuse(ArchwayUnpacked *job, const char *why)
{
    return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "%s", why);
}

// Whoever can rename things in it could put other files under the paths that are handed out.
static bool is_safe_parent(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
           (!(status.st_mode & S_IWOTH) || status.st_mode & S_ISVTX);
}

static bool is_fit(ArchwayUnpacked *job, int home, const char *name)
{
    struct stat status;
    struct statvfs system;
    if (fstat(home, &status) != 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH))
        return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "%s in it isn't this user's alone",
                                   name);
    return fstatvfs(home, &system) != 0 || !(system.f_flag & ST_NOEXEC) ||
           refuse(job, "it is mounted noexec, so nothing in it can run");
}

static bool use_place(ArchwayUnpacked *job, const char *place, bool write)
{
    char name[NAME_MAX + 1], real[PATH_MAX], path[PATH_MAX + sizeof name];
    if (!realpath(place, real))
        return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "%m");
    if (!job->in && !is_safe_parent(real))
        return refuse(job, "another user could replace what is in it");
    snprintf(name, sizeof name, "%s-payloads-%u", job->name, (unsigned)geteuid());
    snprintf(path, sizeof path, "%s/%s", real, name);
    if (write && mkdir(path, 0700) != 0 && errno != EEXIST)
        return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "can't make %s: %m", name);
    int home = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (home < 0)
        return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "can't open %s: %m", name);
    bool used = is_fit(job, home, name) &&
                (write ? archway_unpack_write(job, home) : archway_unpack_reuse(job, home));
    close(home);
    char *folder;
    if (!used)
        return false;
    if (asprintf(&folder, "%s/%s", path, job->id) < 0)
        return archway_unpack_out_of_memory(job);
    job->folder = folder;
    return true;
}

bool archway_unpack_settle(ArchwayUnpacked *job)
{
    Places places = {0};
    list_places(job, &places);
    // All are searched first, or a full one would be filled again at each start.
    for (size_t i = 0; i < places.count; i++) {
        if (use_place(job, places.paths[i], false))
            return true;
        if (job->status == ARCHWAY_UNPACK_NO_MEMORY)
            return false;
    }
    char reasons[sizeof job->message - 400] = "";
    for (size_t i = 0; i < places.count; i++) {
        if (places.paths[i] == places.may_make)
            make_with_parents(places.paths[i]);
        if (use_place(job, places.paths[i], true))
            return true;
        if (job->status != ARCHWAY_UNPACK_NO_PLACE)
            return false;
        size_t used = strlen(reasons);
        snprintf(reasons + used, sizeof reasons - used, "%s in %.500s (%.500s)", i ? ", nor" : "",
                 places.paths[i], job->message);
    }
    return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE,
                               "can't unpack %s%s; %s a folder that has %.1f MB free and lets "
                               "programs run",
                               job->variant ? job->variant : "the payloads", reasons,
                               job->in ? "name" : "set ARCHWAY_UNPACK_DIR to",
                               (double)job->total_size / (1 << 20) + 0.1);
}
