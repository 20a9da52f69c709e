// What a GPU must be able to run for files to work on it, as text that outlives the files.
#pragma once

#include "inspect/coverage.h"

// Each entry lists images, of which the GPU must run one: "sm_80@12.0 compute_80@12.4", or
// "gfx90a:xnack- gfx1100". After the @ is the oldest driver that loads the image. This is the rule
// of coverage_of, for GPUs and drivers that nobody has heard of yet.
StrList device_needs_of(Arena *arena, FileSet files, GpuVendor vendor);
