// The device code in a build's outputs: its size, where it runs, and what each architecture adds.
#pragma once

#include "inspect/report.h"

// The images of one item of `archs:` in one variant.
typedef struct ShippedArchitecture {
    const char *name;               // "sm_80", also for compute_80; "gfx1030"
    const char *variant;            // or NULL
    uint64_t code_bytes, ptx_bytes; // as stored
    WantedGpus adds;                // the GPUs that have machine code only because of it
    bool judged;                    // `adds` is known, and is all that it adds
} ShippedArchitecture;

typedef struct Shipped {
    VEC(VariantReport) variants; // those with device code; files of no variant have a NULL name
    VEC(ShippedArchitecture) architectures;
    StrList problems;
} Shipped;

// `paths` are as for `archway inspect`.
Shipped shipped_read(Arena *arena, StrList paths);
// A NULL `variant` takes the first with that name. NULL when absent.
const ShippedArchitecture *shipped_find(const Shipped *shipped, const char *name,
                                        const char *variant);
