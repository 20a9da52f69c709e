// Whether files run on a GPU, judged for each container that holds kernels.
#pragma once

#include "inspect/wanted.h"

// Files that are loaded together.
typedef VEC(const InspectedFile *) FileSet;

typedef struct Gap {
    const InspectedFile *file;
    const DeviceContainer *container; // NULL if the file is judged whole
    GpuFit fit;
} Gap;

typedef struct Coverage {
    GpuFit fit;         // the worst among the containers; GPU_FIT_NONE if there are none
    CudaVersion driver; // the oldest with which all of them run; zero if any will do
    size_t containers, covered;
    VEC(Gap) gaps; // what fits worse than JIT
} Coverage;

// Worst first: how a GPU's coverage is told.
typedef enum Standing {
    STANDING_NO,
    STANDING_PARTLY,
    STANDING_OLD_DRIVER,
    STANDING_UNPROMISED,
    STANDING_JIT,
    STANDING_NATIVE
} Standing;

// As JSON spells them.
extern const char *const STANDING_NAMES[STANDING_NATIVE + 1];

Standing standing_of(const Coverage *coverage);
FileSet file_set_of(Arena *arena, const Inspection *inspection);
bool file_set_has_vendor(FileSet files, GpuVendor vendor);
// By its soname: cuBLAS, cuDNN, rocBLAS and their like.
bool file_is_vendor_library(const InspectedFile *file);
// Those keep kernels for different GPUs in different containers, and choose among them at run
// time. So a file that is one, or has one linked in, needn't cover a GPU in every container.
bool file_is_judged_whole(const InspectedFile *file);
// A folder of cubins or code objects, such as rocBLAS's, has a file for each architecture.
bool file_is_loose_image(const InspectedFile *file);
bool container_is_judged(const DeviceContainer *container);

// A zero `driver` stands for the newest.
GpuFit container_fit(const DeviceContainer *container, WantedGpu gpu, CudaVersion driver);
Coverage coverage_of(Arena *arena, FileSet files, WantedGpu gpu, CudaVersion driver);

// "sm_75 sm_80 compute_80"
const char *container_images_text(Arena *arena, const DeviceContainer *container);
// "libk.so, container 2 (kernel _Z1kPi) has only sm_90a"
const char *gap_text(Arena *arena, Gap gap);
// Orders images by vendor, architecture and kind.
int image_compare(const DeviceImage *a, const DeviceImage *b);
