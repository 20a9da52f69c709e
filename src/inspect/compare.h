// Whether a file that Archway made holds the same program as the plain compiler's.
//
// It takes objects of gcc, clang and nvcc, and PTX, cubin and fatbin files. Files with no trace
// of nvcc must be equal byte for byte. Two runs of nvcc differ in the module id and in temporary
// names, so those are made equal, and then all this is compared:
//   device: the list of images; PTX as text; each cubin's machine code, constants, initial data,
//           symbols, relocations and attributes
//   host:   code, data, symbols, relocations and section groups
// Of two things in nvcc's outputs only the presence is checked:
//   - LTO IR, a closed format that holds the module id;
//   - debug information, apart from the line numbers in PTX, and those in a cubin where no inlined
//     function's name holds the id.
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
    bool partial;      // there is LTO IR that isn't equal byte for byte, and so couldn't be judged
} Comparison;

// Damaged input is never an error: it differs from all but its own copy.
Comparison compare_outputs(Arena *arena, Bytes ours, Bytes plain);
