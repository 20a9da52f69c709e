// Linux control groups, v1 and v2. Only limits.c needs this.
#pragma once

#include "os/limits.h"

// Adds each group from this process's up to the top that is tighter than the host, which is the
// first of `limits`.
void cgroup_add_limits(Arena *arena, const char *root, Limits *limits);
uint64_t cgroup_available(const Limit *limit);
