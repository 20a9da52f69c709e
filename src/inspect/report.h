// All that `archway inspect` finds out, and its gates.
#pragma once

#include "inspect/summary.h"

typedef struct Gates {
    WantedGpus gpus;
    CudaVersion driver; // zero: none
    uint64_t max_size;  // for each path; 0: none
} Gates;

// A variant of a dist/ folder. Only one of them runs on a machine, so each is judged apart.
typedef struct VariantReport {
    const char *platform, *name;
    Summary summary;
} VariantReport;

typedef struct Report {
    Inspection inspection;
    Summary summary; // of the files that belong to no variant
    VEC(VariantReport) variants;
    StrList failures; // a message for each gate that isn't met
} Report;

void report_make(Arena *arena, StrList paths, const Gates *gates, Report *report);
