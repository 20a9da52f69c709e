// What a C, C++ or GPU source seems to hold, read without a preprocessor. Only good for guesses.
// Every #if and #ifdef is taken as false.
#pragma once

#include "base/str.h"

typedef struct Outline {
    StrList includes;          // each with its opening < or "
    StrList optional_includes; // those under a condition
    StrList switches;          // the macros that conditions test
    StrList defined;           // the functions that other files can call, with their namespaces
    StrList called;            // without namespaces
    bool has_main, has_openmp;
} Outline;

// The result doesn't point into `text`.
Outline init_outline(Arena *arena, const char *text);
