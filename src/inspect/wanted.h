// The GPUs that files are judged for.
#pragma once

#include "gpu/arch_list.h"
#include "inspect/inspection.h"

typedef enum Demand {
    DEMAND_RUNS,   // natively or after JIT
    DEMAND_NATIVE, // machine code
    DEMAND_PTX     // PTX that runs on this GPU and, unless `arch` has a suffix, on all later ones
} Demand;

typedef struct WantedGpu {
    GpuVendor vendor;
    CudaArch arch;
    AmdTarget amd;
    Demand demand;
} WantedGpu;

typedef VEC(WantedGpu) WantedGpus;

// Adds the architectures and product names of a --require list. The error is a usage error.
bool wanted_parse(Arena *arena, const char *text, WantedGpus *wanted, Error *error);
// Add what a variant's expanded list promises.
void wanted_add_cuda(Arena *arena, const ArchList *list, WantedGpus *wanted);
void wanted_add_amd(Arena *arena, AmdTargets targets, WantedGpus *wanted);
// Adds it unless it is there.
void wanted_add(Arena *arena, WantedGpus *wanted, WantedGpu gpu);

// "86", "gfx90a:xnack-"
const char *wanted_architecture(Arena *arena, WantedGpu gpu);
// "A10, A40, RTX 30 series", or NULL.
const char *wanted_products(WantedGpu gpu);
// "86 (RTX 30)"
const char *wanted_label(Arena *arena, WantedGpu gpu);

// "550", "550.54.14", "R550", or the CUDA release that the driver reports: "12.4".
bool driver_parse(const char *text, CudaVersion *driver, Error *error);
// "550 (CUDA 12.4)"
const char *driver_text(Arena *arena, CudaVersion driver);
