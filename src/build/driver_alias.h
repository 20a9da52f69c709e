// A toolkit's stubs of the driver's libraries, under the names by which other libraries need them.
// The toolkit has only libcuda.so, but the linker looks for libcuda.so.1. The aliases are links
// in the work folder, so nothing is installed and no run path leads to a stub.
#pragma once

#include "toolchain/cuda.h"

// Relative to the project. NULL when there is no toolkit, or it has no stubs.
const char *driver_alias_folder(Arena *arena, const CudaToolkit *toolkit);
// Leaves links that are right untouched.
bool driver_alias_make(Arena *arena, const CudaToolkit *toolkit, Error *error);
