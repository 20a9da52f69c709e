// What the user chose, from the settings file and the environment. Flags are applied on top.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Settings {
    const char *cache;       // ARCHWAY_CACHE: the cache's folder, absolute
    uint64_t cache_size;     // ARCHWAY_CACHE_SIZE, in bytes
    int compression;         // ARCHWAY_COMPRESSION: the zstd level
    StrList base_folders;    // ARCHWAY_BASE_DIR: absolute; paths under them are keyed relatively
    bool base_folders_named; // they were set, if only to "none", so `run` chooses no others
    StrList toolchain_roots; // ARCHWAY_TOOLCHAINS
    unsigned jobs;           // ARCHWAY_JOBS, -j; 0: as many as the machine allows
    uint64_t memory;         // ARCHWAY_MEMORY, --memory, in bytes; 0: what the machine allows
    double memory_share;     // the same as a share of the machine's memory ("80%"), or 0
    bool own_jobs;           // `jobs` came from a flag: it isn't shared with other commands
    bool own_memory;         // the same for `memory` and `memory_share`
    double time_limit;       // ARCHWAY_TIME_LIMIT: seconds one step may take; 0: no limit
    bool disabled;           // ARCHWAY_DISABLE: plain compilers and no cache
    bool reproducible;       // ARCHWAY_REPRODUCIBLE, --reproducible: no device fingerprint
    double verify_rate;      // ARCHWAY_VERIFY, --verify: the share of hits to check, 0 to 1
    bool cmake_profile;      // ARCHWAY_CMAKE_PROFILE: cmake targets record their configure step
    const char *journal;     // ARCHWAY_JOURNAL: set by `run`, the file its launchers append to

    // An address may hold a password, so no message quotes one as it is.
    const char *remote_cache; // ARCHWAY_REMOTE_CACHE, or NULL
    bool remote_read_only;    // ARCHWAY_REMOTE_READ_ONLY: nothing is written to that cache
    bool map_toolkits;        // ARCHWAY_MAP_TOOLKITS; unless it is set, on with a remote cache
    bool map_toolkits_named;
    double remote_timeout;           // ARCHWAY_REMOTE_TIMEOUT: seconds that a server may be silent
    const char *remote_ca;           // ARCHWAY_REMOTE_CA: a file of trusted certificates, or NULL
    const char *remote_headers_file; // ARCHWAY_REMOTE_HEADERS_FILE, or NULL
    const char *remote_exec;         // ARCHWAY_REMOTE_EXEC, or NULL
    const char *remote_instance;     // ARCHWAY_REMOTE_INSTANCE, or NULL
    const char *remote_platform;     // ARCHWAY_REMOTE_PLATFORM: NAME=VALUE, with commas; or NULL
    unsigned remote_jobs;            // ARCHWAY_REMOTE_JOBS: steps on remote workers at once
    bool remote_first; // ARCHWAY_REMOTE_FIRST: steps go there even while cores here are idle
} Settings;

bool settings_load(Arena *arena, Settings *settings, Error *error);
// Sets one by its name in the settings file, such as "cache_size". A bad value is a usage error.
bool settings_set(Arena *arena, Settings *settings, const char *name, const char *value,
                  Error *error);
