// The recorded build again, on paper: the same steps, times and edges under another budget.
#pragma once

#include "report/timeline.h"

typedef struct Scenario {
    unsigned cores;
    uint64_t memory;    // 0: no limit
    const char *halved; // a unit, by the timeline's own pointer, whose steps take half as long
    bool unhindered;    // no command takes longer than its CPU time
} Scenario;

// The wall time, when the step with the longest chain behind it goes first.
double replay_seconds(const Timeline *timeline, Scenario scenario);
