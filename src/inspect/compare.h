// Whether a file that Archway made holds the same program as the plain compiler's.
//
// It takes objects of gcc, clang and nvcc, and PTX, cubin and fatbin files. Files with no trace
// of nvcc must be equal byte for byte. Two runs of nvcc differ in the module id and in temporary
// names, so those are made equal, and then all this is compared:
//   device: the list of images; PTX as text; each cubin's machine code, constants, initial data,
//           symbols, relocations and attributes
//   host:   code, data, symbols, relocations and section groups
// Not compared in nvcc's outputs: the content of debug sections, and the content of LTO IR, which
// is in a closed format that holds the module id. Only their presence is checked.
#pragma once

#include "base/buffer.h"

typedef enum Difference {
    DIFFERENCE_NONE,
    DIFFERENCE_HOST,   // in host code or data, or the files can't be read as one kind
    DIFFERENCE_DEVICE, // in device code alone: the host's part is the same
} Difference;

typedef struct Comparison {
    Difference difference;
    const char *where; // one line, such as "sm_80: .text._Z1kPi differs at byte 48"; NULL if none
} Comparison;

// Damaged input is never an error: it differs from all but its own copy.
Comparison compare_outputs(Arena *arena, Bytes ours, Bytes plain);
