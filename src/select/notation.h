// How the index and a machine's description write versions and device code.
#pragma once

#include "gpu/amd_rules.h"
#include "gpu/cuda_rules.h"
#include "select/pool.h"

// "12.4", or "12".
bool notation_read_version(const char *text, CudaVersion *version);
// "sm_90a@12.0", "compute_80@12.4": an image, and the oldest driver that loads it.
bool notation_read_cuda(const char *text, CudaReach *image);
// "gfx90a:sramecc+:xnack-"
bool notation_read_amd(Pool *pool, const char *text, AmdTarget *target);

const char *notation_amd(Pool *pool, AmdTarget target);
// "550 (CUDA 12.4)"
const char *notation_driver(Pool *pool, CudaVersion driver);
