// The platforms that can be built for, and what each tool calls them.
#pragma once

#include "base/str.h"

typedef struct Platform {
    const char *name;       // "linux-arm64"
    const char *triples[7]; // how its compilers' names start, the usual one first; ends with NULL
    const char *package;    // Debian's cross compiler
    const char *go_os, *go_arch;
    const char *cmake_system, *cmake_processor;
    const char *cuda_target; // its folder under a CUDA toolkit's targets/, or NULL
    bool windows;
} Platform;

// Ends with one that has no name.
extern const Platform PLATFORMS[];

// NULL for a platform that isn't in the table.
const Platform *platform_find(const char *name);
const Platform *platform_of_this_machine(void);
// From a compiler's -dumpmachine, or the start of its name.
const Platform *platform_of_triple(const char *triple);

bool platform_is_cross(const Platform *platform);
