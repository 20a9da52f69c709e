// The named numbers behind `archway cache stats`, which every process adds to as it ends.
#pragma once

#include "base/str.h"

#include <stdint.h>

// Not a statistic: the cache's size on disk, as far as is known without a scan.
#define COUNTER_SIZE "size"

typedef struct Counter {
    const char *name; // "GROUP.NAME"
    int64_t value;
} Counter;

typedef VEC(Counter) Counters;

void counters_add(Arena *arena, Counters *counters, const char *name, int64_t amount);
int64_t counters_get(Counters counters, const char *name);

// `folder` is a Store's.
Counters counters_load(Arena *arena, const char *folder);
// Adds to the stored counters and returns the totals. The size is -1 when it isn't known.
Counters counters_commit(Arena *arena, const char *folder, Counters changes);
void counters_set_size(const char *folder, int64_t size);
// Zeroes all but the size.
bool counters_zero(const char *folder);
