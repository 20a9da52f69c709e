// Lists of AMD targets: read from any tool's spelling, and checked against a toolchain.
#pragma once

#include "gpu/amd_target.h"
#include "gpu/cuda_arch.h"

typedef struct AmdEntry {
    AmdTarget target;
    size_t origin; // its offset in the text
} AmdEntry;

// A zeroed AmdList is empty.
typedef struct AmdList {
    VEC(AmdEntry) entries; // as written
    bool native;
    size_t native_origin;
} AmdList;

// What one installed toolchain can build.
typedef struct AmdSupport {
    const char *name;    // for messages: "ROCm 6.4 (/opt/rocm/bin/hipcc)"
    const char *root;    // what ARCHWAY_TOOLCHAINS takes for it
    CudaVersion version; // of ROCm, or else of HIP
    StrList known;       // the processors that its compiler knows
    StrList processors;  // those of them that it has a device library for
    AmdTargets native;   // this machine's GPUs; only read for a list that has `native`
} AmdSupport;

// Both set `*fault` to the origin of the entry that an error is about.
// Takes "gfx900 gfx90a:xnack+", "gfx900;gfx1030", "--offload-arch=gfx900" and "900 90a".
bool amd_list_parse(Arena *arena, const char *text, AmdList *list, size_t *fault, Error *error);
// Replaces `native`, sorts, and checks that the toolchain builds every target. `others` are the
// other installed toolchains, for the hint.
bool amd_list_expand(Arena *arena, const AmdList *list, const AmdSupport *toolchain,
                     const AmdSupport *others, size_t other_count, AmdTargets *targets,
                     size_t *fault, Error *error);

StrList amd_list_words(Arena *arena, AmdTargets targets);
// One --offload-arch each, for a compile or a link.
StrList amd_list_flags(Arena *arena, AmdTargets targets);
// Whether it has a generic target, which needs code objects of version 6.
bool amd_list_has_generic(AmdTargets targets);
