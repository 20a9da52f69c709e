// The ROCm toolchains on this machine: a hipcc, or a clang with HIP's headers and device libraries.
// Nothing here changes an installation.
#pragma once

#include "engine/engine.h"
#include "gpu/amd_list.h"

typedef struct RocmToolkit {
    const char *compiler; // hipcc or clang++
    const char *origin;   // what led to it: "PATH", "ROCM_PATH", ...
    const char *place;    // the folder that led to it, which may hold only one of its parts
    const char *root;     // holds include/hip; or NULL, with a problem
    const char *bitcode;  // the folder of device libraries. hipcc's is known once probed
    bool is_hipcc;
    const char *problem; // why it can't be used, or NULL. The rest is only set without one

    const char *release;       // "6.4.3": ROCm's, or else HIP's
    const char *clang;         // the real one, behind hipcc and links
    const char *clang_release; // "19.1.7"
    AmdSupport support;
    const char *include_folder;
    const char *library_folder; // holds libamdhip64.so, or NULL
} RocmToolkit;

typedef VEC(RocmToolkit) RocmToolkits;

// Every toolchain that can be found, each once, in the order of preference. `roots` are searched
// first. Starts no process.
RocmToolkits rocm_search(Arena *arena, StrList roots);
// Adds a cached step, a trial compile among its parts, that fills in the rest of `toolkit`.
void rocm_probe_add(Engine *engine, Arena *arena, RocmToolkit *toolkit);

// The start of a compile command, and the changes to the environment that keep hipcc to its root.
StrList rocm_compile_command(Arena *arena, const RocmToolkit *toolkit);
StrList rocm_environment(Arena *arena, const RocmToolkit *toolkit);
// The start of a command that runs the real clang, as a C++ driver.
StrList rocm_clang_command(Arena *arena, const RocmToolkit *toolkit);

// This machine's GPUs. Starts a process each time, as cards come and go.
AmdTargets rocm_native_targets(Arena *arena, const RocmToolkit *toolkit);
// The file that -lNAME should mean with this toolchain, or NULL.
const char *rocm_find_library(Arena *arena, const RocmToolkit *toolkit, const char *name);
// Whether NAME is one of ROCm's own libraries, installed or not.
bool rocm_is_own_library(const char *name);
