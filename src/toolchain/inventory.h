// Every toolchain on this machine, questioned and tried as a build would.
#pragma once

#include "toolchain/compiler_probe.h"
#include "toolchain/cuda.h"
#include "toolchain/go.h"
#include "toolchain/rocm.h"

// One platform that a CUDA toolkit has libraries for.
typedef struct CudaPlatform {
    const Platform *platform;
    bool jetpack;              // the libraries are those of JetPack 5 and 6
    const char *host_compiler; // one that it accepts, or NULL
    const char *refusal;       // why that isn't the default one, or why there is none; or NULL
    const char *hint;          // or NULL
} CudaPlatform;

typedef struct CudaEntry {
    CudaToolkit toolkit;
    VEC(CudaPlatform) platforms; // this machine's first; none if the toolkit has a problem
} CudaEntry;

// What a variant of the platform gets unless it names others.
typedef struct PlatformEntry {
    const Platform *platform;
    StrList c, cxx;      // commands; empty if missing
    const char *problem; // or NULL
} PlatformEntry;

typedef struct Inventory {
    VEC(CudaEntry) cuda;
    RocmToolkits rocm;
    VEC(HostCompiler) compilers;
    VEC(PlatformEntry) platforms;
    VEC(GoInstallation) go;
} Inventory;

Inventory inventory_take(Arena *arena, const Settings *settings);
