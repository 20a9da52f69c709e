#include "package/package.h"

#include "base/path.h"
#include "os/env.h"
#include "os/folder.h"
#include "os/limits.h"
#include "os/process.h"
#include "package/output.h"

#include <stdlib.h>
#include <string.h>

static const uint64_t START_OF_1980 = 315532800; // the earliest time that a zip file can hold
static const uint64_t LATEST_TIME = (1ULL << 33) - 1;

static bool read_time(uint64_t *time, Error *error)
{
    const char *text = env_get("SOURCE_DATE_EPOCH");
    *time = text ? strtoull(text, NULL, 10) : START_OF_1980;
    if (!text || (!text[strspn(text, "0123456789")] && *time <= LATEST_TIME))
        return true;
    error_usage(error, "SOURCE_DATE_EPOCH is \"%s\", which is not a time", text);
    return error_hint(error, "give seconds since 1970, as \"git log -1 --format=%%ct\" prints");
}

static uint64_t lower(uint64_t held, uint64_t limit)
{
    return limit && limit < held ? limit : held;
}

static unsigned count_threads(Arena *arena, const PackageOptions *options)
{
    const Settings *settings = options->settings;
    uint64_t cores = UINT16_MAX, memory = UINT64_MAX;
    Limits limits = limits_find(arena, "");
    for (size_t i = 0; i < limits.count; i++) {
        cores = lower(cores, limits.items[i].cores);
        memory = lower(memory, limits.items[i].memory);
    }
    double share = settings->memory_share > 0 ? settings->memory_share : 0.5;
    memory = settings->memory ? settings->memory : (uint64_t)((double)memory * share);
    uint64_t fitting =
        memory / packer_thread_memory(options->codec, packing_level(options, options->codec));
    enum {
        MOST_THREADS = 256
    };
    return (unsigned)lower(lower(MOST_THREADS, settings->jobs ? settings->jobs : cores),
                           fitting ? fitting : 1);
}

static bool pack(PackageRun *run, Packages *packages, Error *error)
{
    static bool (*const FORMATS[])(PackageRun *, Error *) = {
        [PACKAGE_TAR] = package_archives,
        [PACKAGE_PAYLOAD] = package_payloads,
        [PACKAGE_WHEEL] = package_wheels,
        [PACKAGE_OCI] = package_image,
    };
    run->workers = workers_start(count_threads(run->arena, run->options));
    run->packer = packer_start(run->workers);
    bool packed = FORMATS[run->options->format](run, error);
    packer_free(run->packer);
    packed = packed && output_publish(run, packages, error);
    workers_stop(run->workers);
    return packed;
}

// The outermost folder on the way to `path` that doesn't exist yet, or NULL.
static const char *first_absent(Arena *arena, const char *path)
{
    const char *absent = NULL;
    for (; !file_exists(path) && !str_equal(path, "."); path = path_folder(arena, path))
        absent = path;
    return absent;
}

bool package_run(Arena *arena, const PackageOptions *options, Packages *packages, Error *error)
{
    PackageRun run = {.arena = arena, .options = options};
    if (!read_time(&run.time, error))
        return false;
    // Staging beside the packages lets them be renamed into place.
    const char *output = options->dry_run ? folder_temporary() : options->output;
    const char *made = first_absent(arena, output);
    if (!folder_make(output, error))
        return false;
    run.staging = folder_make_private(arena, path_join(arena, output, STAGING_PREFIX), error);
    if (!run.staging)
        return false;
    process_remove_at_death(run.staging);
    bool packed = pack(&run, packages, error);
    folder_remove_tree(run.staging, NULL);
    process_remove_at_death(NULL);
    while (made && path_inside(output, made) && folder_remove_if_empty(output))
        output = path_folder(arena, output);
    return packed;
}
