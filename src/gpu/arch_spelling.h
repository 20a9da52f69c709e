// A list of CUDA architectures as other build tools spell it.
#pragma once

#include "gpu/arch_list.h"

typedef enum ArchSpelling {
    SPELLING_CMAKE,      // CMAKE_CUDA_ARCHITECTURES
    SPELLING_TORCH,      // TORCH_CUDA_ARCH_LIST
    SPELLING_FLASHINFER, // FLASHINFER_CUDA_ARCH_LIST
    SPELLING_PADDLE,     // CUDA_ARCH_BIN
} ArchSpelling;

// Takes an expanded list. Fails with a usage error where the tool would build something else.
const char *arch_list_spell(Arena *arena, const ArchList *list, ArchSpelling spelling,
                            Error *error);
