// Whether one variant runs on a machine, and how well.
#pragma once

#include "select/flat_index.h"
#include "select/machine.h"

typedef struct Judge {
    Pool *pool;
    const Machine *machine;
    const char *platform; // of the index
    const char *folder;   // of the index, or NULL if files aren't to be looked for
    const char *file;     // that a variant must have, or NULL
} Judge;

typedef struct Verdict {
    const FlatVariant *variant;
    bool usable;
    const char *reason;   // why not, or what it runs on
    bool gpus_unexamined; // it was rejected before they were looked at
    bool driver_would_do; // a newer driver would let it run on one more GPU

    const Gpus *gpus;                 // of its vendor; NULL for a CPU variant
    unsigned covered, discrete, jit;  // of those: all that it runs on, and two kinds among them
    const char *devices, *visibility; // the fields of archway_selection_variant
    const char *left_out;             // why it doesn't run on a discrete GPU, or NULL

    bool for_jetpack;
    CudaVersion toolkit;
    FeatureSet cpu;
} Verdict;

Verdict verdict_of(const Judge *judge, const FlatVariant *variant);
// For qsort: the best first, and the index's order among equals.
int verdict_compare(const void *left, const void *right);
