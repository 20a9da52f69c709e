#include "budget/scope.h"

#include "os/env.h"
#include "os/limits.h"

struct Scope {
    unsigned jobs;
};

Scope *scope_open(Arena *arena, const Settings *settings, StrList *environment)
{
    Scope *scope = ARENA_NEW(arena, Scope);
    scope->jobs = settings->jobs ? settings->jobs : limits_affinity();
    if (!env_get("CMAKE_BUILD_PARALLEL_LEVEL"))
        strlist_push(arena, environment,
                     str_format(arena, "CMAKE_BUILD_PARALLEL_LEVEL=%u", scope->jobs));
    if (!env_get("MAX_JOBS"))
        strlist_push(arena, environment, str_format(arena, "MAX_JOBS=%u", scope->jobs));
    if (!env_get("MAKEFLAGS"))
        strlist_push(arena, environment, str_format(arena, "MAKEFLAGS=-j%u", scope->jobs));
    return scope;
}

void scope_close(Scope *scope)
{
    (void)scope;
}
