// Joining dist folders that were built apart.
#pragma once

#include "dist/index.h"

#include <stdint.h>

typedef struct MergeRequest {
    StrList inputs;
    const char *output; // what it holds already stays, as one more input
    StrList skip;       // variants to leave out of the inputs
    bool dry_run;
} MergeRequest;

typedef struct Merged {
    VEC(DistIndex) indexes;
    StrList copied; // under the output
    uint64_t copied_bytes;
    size_t repeats; // files that were there already, or in an earlier input
    StrList warnings;
} Merged;

// Writes nothing unless all the folders agree, and never changes an input.
bool dist_merge(Arena *arena, const MergeRequest *request, Merged *merged, Error *error);
