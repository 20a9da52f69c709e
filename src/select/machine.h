// What is known of a machine, found by probing or read from a description.
#pragma once

#include "select/notation.h"
#include "select/processor.h"

enum {
    MACHINE_MOST_GPUS = 128 // of one vendor
};

typedef struct Gpu {
    const char *label;  // for people: "NVIDIA L4, sm_89"
    const char *handle; // what stands for it in CUDA_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES
    bool integrated;
    unsigned cuda; // 89
    AmdTarget amd;
} Gpu;

// One vendor's GPUs, as its runtime would see and number them.
typedef struct Gpus {
    Gpu *items;
    size_t count;
    const char *absence; // why there are none
    bool troubled;       // that is a fault, which the user should hear of
} Gpus;

typedef struct Machine {
    const char *platform;
    FeatureSet cpu;
    unsigned jetpack; // or 0
    Gpus nvidia, amd;
    CudaVersion driver; // zero stands for the newest
    bool no_cubins, no_ptx;
    const char *blas_folder; // where rocBLAS was told to find its data, or NULL
} Machine;

// With no GPUs, and the features that every processor has.
Machine machine_new(Pool *pool, const char *platform);
// A new last GPU, with its number for a handle. NULL when there are too many.
Gpu *machine_add_gpu(Pool *pool, Gpus *gpus);
void machine_set_amd(Pool *pool, Gpu *gpu, AmdTarget target);
unsigned machine_jetpack_of_l4t(unsigned release);

// The value of platform= in a description, or NULL.
const char *machine_described_platform(Pool *pool, const char *description);
// Adds what the description says. Returns NULL, or what is wrong with it.
const char *machine_read_description(Pool *pool, const char *description, Machine *machine);
const char *machine_describe(Pool *pool, const Machine *machine);

// probe_nvidia.c and probe_amd.c. `root` goes before the paths of the system's files.
void machine_probe_jetpack(Pool *pool, const char *root, Machine *machine);
void machine_probe_nvidia(Pool *pool, unsigned timeout_ms, Machine *machine);
void machine_probe_amd(Pool *pool, const char *root, Machine *machine);
