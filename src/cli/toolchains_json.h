// archway toolchains --json
#pragma once

#include "toolchain/inventory.h"

void toolchains_json_print(Arena *arena, const Inventory *inventory);
// "75", "90a": what `archs:` can name with this toolkit.
StrList toolchains_cuda_archs(Arena *arena, const CudaToolkit *toolkit);
