// Which of the CUDA or ROCm toolkits that were found a variant gets.
#pragma once

#include "manifest/manifest.h"

typedef struct ToolkitCandidate {
    void *toolkit;
    const char *compiler;
    CudaVersion version;
    const char *problem; // why it can't be used, or NULL
} ToolkitCandidate;

typedef VEC(ToolkitCandidate) ToolkitCandidates;

// `any` takes the first that was found, and a version the newest that fits it. With none, returns
// NULL and says in `absence` what there is instead: "no CUDA 12 toolkit was found, only 13.0".
void *toolkit_choose(Arena *arena, ToolkitCandidates candidates, const Variant *variant,
                     const char *vendor, const char *noun, const char **absence);
