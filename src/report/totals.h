// A build's time, added up by file, architecture, kind of step and cache result.
#pragma once

#include "report/timeline.h"

typedef struct Total {
    const char *name;
    const char *variant; // of a file or an architecture, or NULL
    const char *example; // the first unit that counted
    size_t count;
    double seconds;       // CPU time, as span_cost has it
    double saved_seconds; // by hits
    uint64_t peak_memory; // of one command
    uint64_t bytes;       // of an architecture: the machine code that was made or restored
} Total;

// The costliest first.
typedef VEC(Total) TotalList;

typedef struct Totals {
    size_t steps, commands; // top-level steps; processes
    double cpu_seconds;
    double saved_seconds, lost_seconds;
    size_t retried; // commands that ran more than once
    TotalList files, architectures, kinds;
    TotalList levels;   // of whole compiles; then "other", for the hits of other steps
    TotalList uncached; // compiles that no later build can reuse, by reason
    Total remote_hits, remote_commands;
    SpanList failures; // top-level
    StrList notes;
} Totals;

Totals totals_of(const Timeline *timeline);
// "hit whole" for "object".
const char *totals_level_label(const char *level);
