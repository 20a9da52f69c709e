// Picking a host compiler that a toolkit accepts. No table says which: each is tried in turn.
#pragma once

#include "toolchain/cuda_trial.h"
#include "toolchain/host.h"

typedef struct CudaHostChoice {
    const CudaToolkit *toolkit;
    HostSearch search;
    StrList preferred; // the command to try first
    StrList added;     // arguments for any other compiler, such as --sysroot
    StrList own_flags; // nvcc's flags in real compiles, which may cure what a bare trial fails on

    StrList command;          // the one to use; empty if none works
    const CudaTrial *refusal; // why that isn't the preferred one, or NULL
} CudaHostChoice;

typedef VEC(CudaHostChoice *) CudaHostChoices;

// Runs the engine. A compiler that CUDAHOSTCXX or NVCC_CCBIN names is never replaced.
void cuda_hosts_choose(Engine *engine, Arena *arena, CudaHostChoices choices);
// "CUDA 12.4 can't use /usr/bin/g++: gcc versions later than 13 are not supported"
const char *cuda_host_refusal(Arena *arena, const CudaHostChoice *choice);
