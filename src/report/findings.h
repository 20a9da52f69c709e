// All that a report says about a build, as plain data for its several forms.
#pragma once

#include "report/load.h"
#include "report/shipped.h"
#include "report/totals.h"

// What the journal and the outputs say of one architecture. Either may know nothing of it.
typedef struct ArchitectureCost {
    const char *name, *variant;
    double seconds, saved_seconds;
    uint64_t bytes;                     // in the outputs; or else as the steps wrote them
    const ShippedArchitecture *shipped; // or NULL
} ArchitectureCost;

typedef struct Advice {
    const char *topic; // as docs/reports.md lists them
    const char *text;
    double wall_seconds, cpu_seconds; // that following it saves
    uint64_t bytes;                   // likewise
} Advice;

typedef struct Findings {
    Timeline timeline;
    SpanList path; // the critical one
    double path_seconds;
    Load load;
    Totals totals;
    Shipped shipped;
    VEC(ArchitectureCost) architectures; // the costliest first
    VEC(Advice) advice;                  // the largest saving first
} Findings;

// `timeline` has all its spans, and `outputs` are files and folders that the build wrote.
void findings_make(Timeline timeline, StrList outputs, Findings *findings);
// The share of the budget's cores that commands held, from 0 to 1.
double findings_core_use(const Findings *findings);
// "Jetson TX2", "no GPU", or NULL where that isn't known.
const char *findings_gpus_added(Arena *arena, const ArchitectureCost *architecture);
