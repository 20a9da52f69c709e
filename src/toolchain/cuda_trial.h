// A trial compile: whether a toolkit works with a host compiler and its headers.
#pragma once

#include "toolchain/cuda.h"

typedef struct CudaTrial {
    const CudaToolkit *toolkit;
    StrList host;        // the compiler's path, then any fixed arguments
    StrList flags;       // more for nvcc
    StrList environment; // changes, as in Command

    const char *problem; // NULL if it worked
    const char *hint;    // what to do, or NULL
} CudaTrial;

// Adds a step that fills in the verdict. It is cached, a bad one too, while the headers stay.
void cuda_trial_add(Engine *engine, Arena *arena, CudaTrial *trial);
