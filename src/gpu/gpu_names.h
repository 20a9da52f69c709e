// GPUs by the names that people know them by.
#pragma once

#include "gpu/amd_target.h"

typedef struct CudaGpu {
    unsigned number;      // 86 for compute capability 8.6
    const char *name;     // the best known: "RTX 30"
    const char *products; // "A10, A40, RTX 30 series, RTX A6000"
} CudaGpu;

// Oldest first.
const CudaGpu *cuda_gpus(size_t *count);
// NULL when the table lacks it.
const CudaGpu *cuda_gpu_find(unsigned number);

// The architecture of a product, as `archs:` spells it: "90" for "NVIDIA H100 80GB HBM3",
// "gfx1100" for "rx7900xtx". NULL when unknown.
const char *gpu_name_architecture(Arena *arena, const char *name);
// The product that `name` is most likely a misspelling of, or NULL.
const char *gpu_name_closest(Arena *arena, const char *name);
