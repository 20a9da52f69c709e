// What a project's CMakeLists.txt files seem to build. They are only read: running CMake could
// download, or write among the sources.
#pragma once

#include "base/str.h"

typedef struct CmakeGuess {
    const char *project;                // or NULL
    StrList files;                      // patterns for the names of its programs and libraries
    StrList cuda_options, rocm_options; // what switches the GPU code on
    bool cuda, rocm;                    // it enables that language, at least under a condition
    bool needs_gpu;                     // it does so under none
    bool own_archs;
} CmakeGuess;

// Starts at ./CMakeLists.txt, and follows add_subdirectory().
CmakeGuess init_read_lists(Arena *arena);
