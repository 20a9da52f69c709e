// What this machine was doing at each moment of a build, against its budget.
#pragma once

#include "report/timeline.h"

// It holds until the next one.
typedef struct LoadPoint {
    double time;
    uint64_t cores, queued; // taken by commands; commands that wait for a slot
    uint64_t memory;        // the sum of the running commands' peaks, so never less than the truth
    uint64_t budget;        // of memory; 0 if none is known
} LoadPoint;

typedef struct Load {
    VEC(LoadPoint) points;
    unsigned cores;             // the budget's, or else the most that were taken at once
    uint64_t budget;            // the usual budget of memory, or 0
    uint64_t peak_memory;       // of the points
    double slot_seconds;        // cores times the time that they were taken
    double memory_wait_seconds; // a core was free, and a waiting command's claim didn't fit
} Load;

Load load_of(const Timeline *timeline);
