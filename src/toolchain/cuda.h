// The CUDA toolkits on this machine. Nothing here changes an installation.
#pragma once

#include "engine/engine.h"
#include "gpu/cuda_arch.h"

// The folder under targets/ for JetPack 5 and 6. JetPack 7 shares that of ARM servers.
#define CUDA_JETSON_TARGET "aarch64-linux"

typedef struct CudaToolkit {
    const char *nvcc;    // what to run: the real file, or a script that wraps it
    const char *origin;  // what led to it: "PATH", "CUDA_HOME", ...
    const char *problem; // why it can't be used, or NULL. The rest is only set without one

    const char *release; // "12.4.131"
    CudaSupport support;
    const char *programs;    // the folder of the real nvcc, nvlink and fatbinary
    const char *top;         // the folder that holds nvvm/
    StrList include_folders; // these three have only folders that exist
    StrList library_folders;
    StrList stub_folders;
    const char *target; // for -target-dir, or NULL: see cuda_aim
} CudaToolkit;

typedef VEC(CudaToolkit) CudaToolkits;

// Every nvcc that can be found, each once, in the order of preference. Only `nvcc` and `origin`
// are set. `roots` are searched first.
CudaToolkits cuda_search(Arena *arena, StrList roots);

// Adds a cached step that fills in the rest of `toolkit`. nvcc won't describe itself without a
// `host_compiler`.
void cuda_probe_add(Engine *engine, Arena *arena, CudaToolkit *toolkit, const char *host_compiler);

// The platforms that it has headers for under targets/, such as "sbsa-linux". pip's has none.
StrList cuda_targets(Arena *arena, const CudaToolkit *toolkit);
// Changes its folders to those of one of them. False if it lacks that one.
bool cuda_aim(Arena *arena, CudaToolkit *toolkit, const char *target);

// The architectures of this machine's GPUs. Starts a process each time, as cards come and go.
CudaArchs cuda_native_archs(Arena *arena, const CudaToolkit *toolkit);

typedef enum CudaLibraryKind {
    CUDA_LIBRARY_FOREIGN, // no part of any toolkit
    CUDA_LIBRARY_MISSING, // part of some toolkits, but not installed in this one
    CUDA_LIBRARY_STATIC,
    CUDA_LIBRARY_SHARED,
    CUDA_LIBRARY_STUB, // stands in for a library that comes with the driver
} CudaLibraryKind;

typedef struct CudaLibrary {
    CudaLibraryKind kind;
    const char *path; // unless it is foreign or missing
} CudaLibrary;

// What -lNAME should mean with this toolkit.
CudaLibrary cuda_find_library(Arena *arena, const CudaToolkit *toolkit, const char *name);
