// CUDA architectures, toolkit releases, and which release builds which architecture.
#pragma once

#include "base/str.h"
#include "gpu/cuda_rules.h"

typedef VEC(CudaArch) CudaArchs;

// "80", "8.0", "90a", "10.0f", with no prefix.
bool cuda_arch_parse(const char *text, CudaArch *arch);
// "90a"
const char *cuda_arch_text(Arena *arena, CudaArch arch);
// Orders by number, then plain, 'a', 'f'.
int cuda_arch_compare(CudaArch a, CudaArch b);
// `a` starts at 90, and `f` at 100.
bool cuda_arch_suffix_exists(CudaArch arch);
bool cuda_archs_have(CudaArchs archs, CudaArch arch);
// Keeps the list sorted and free of repeats.
void cuda_archs_add(Arena *arena, CudaArchs *archs, CudaArch arch);
// Every "sm_NN" in the text, sorted, each once: reads `nvcc --list-gpu-code` and `nvcc --help`.
CudaArchs cuda_archs_scan(Arena *arena, const char *text);

// What one installed toolkit can build.
typedef struct CudaSupport {
    CudaVersion version;
    CudaArchs archs;  // as it reports them; the table of releases fills in what it doesn't say
    CudaArchs native; // this machine's GPUs; only read for a list that has `native`
} CudaSupport;

bool cuda_supports(const CudaSupport *toolkit, CudaArch arch);
// Its architectures without a suffix, sorted.
CudaArchs cuda_supported_archs(Arena *arena, const CudaSupport *toolkit);

// The releases known to build `arch`: "CUDA 11.0 to 12.9", "CUDA 12.8 and later", or NULL.
const char *cuda_arch_releases(Arena *arena, CudaArch arch);
