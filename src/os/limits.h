// How many cores and how much memory this process may use, and what confines it.
#pragma once

#include "base/str.h"

#include <stdint.h>

typedef enum LimitSource {
    LIMIT_HOST,
    LIMIT_AFFINITY,
    LIMIT_CGROUP_V1,
    LIMIT_CGROUP_V2
} LimitSource;

// One limit, which all processes that see the same `name` share.
typedef struct Limit {
    LimitSource source;
    const char *name; // a cgroup's folder, the memory report's path, or a list of cores
    unsigned cores;   // 0: it doesn't limit cores
    uint64_t memory;  // the hard limit in bytes; 0: it doesn't limit memory
} Limit;

typedef VEC(Limit) Limits;

// The host, then the affinity mask and each cgroup on this process's path that limits anything.
// /proc and the cgroup mounts are looked for under `root`, which is "" outside tests.
Limits limits_find(Arena *arena, const char *root);
// The bytes that could be allocated under this limit now, counting caches that would give way.
uint64_t limit_available(const Limit *limit);

// How many processes the kernel has killed for memory since it started.
uint64_t limits_memory_kills(void);
