// An outside build under the cache and the budget.
#pragma once

#include "os/process.h"
#include "run/summary.h"
#include "settings/settings.h"

typedef struct RunResult {
    ProcessResult process; // the command's status, signal and wall time
    bool active;           // false when Archway is disabled, or this is a step of another Archway
    StrList base_folders;
    const char *journal; // where it is kept, or NULL
    Summary summary;
    uint64_t cache_size_needed; // if the build doesn't fit in the cache; else 0
} RunResult;

// Runs `command` in the foreground. Base folders are chosen unless the settings name them.
// If it returns false the command never started, and `process.status` is the exit code to give.
bool run_command(Arena *arena, const Settings *settings, StrList command, RunResult *result,
                 Error *error);
