#include "budget/scope.h"

#include "budget/pools.h"
#include "os/env.h"
#include "os/jobserver.h"
#include "os/runtime.h"
#include "os/terminal.h"

// Launchers that wait cost next to nothing, and the budget can only fill gaps and put long chains
// first among the compiles that the build tool has started.
enum {
    JOBS_PER_CORE = 4
};

static void offer(Arena *arena, StrList *environment, const char *name, const char *prefix,
                  unsigned jobs)
{
    if (!env_get_changed(*environment, name))
        strlist_push(arena, environment, str_format(arena, "%s=%s%u", name, prefix, jobs));
}

void scope_export(Arena *arena, const Settings *settings, StrList *environment)
{
    Error error = {0};
    if (!runtime_folder(arena, &error)) {
        error_hint(&error, "set ARCHWAY_RUNTIME_DIR to a private folder");
        terminal_say("compiles can't share one budget: %s", error.message);
    }
    Pools pools = pools_find(arena, settings, "");
    pools_export(arena, &pools, settings, environment);

    unsigned jobs = JOBS_PER_CORE * pools_outlook(&pools).cores;
    jobs += settings->remote_exec ? settings->remote_jobs : 0;
    Jobserver jobserver;
    // CMake would pass it on as -j, which makes make and ninja leave the jobserver.
    if (!jobserver_connect(&jobserver, env_get("MAKEFLAGS")))
        offer(arena, environment, "CMAKE_BUILD_PARALLEL_LEVEL", "", jobs);
    jobserver_close(&jobserver);
    offer(arena, environment, "MAX_JOBS", "", jobs);
    offer(arena, environment, "MAKEFLAGS", "-j", jobs);
}
