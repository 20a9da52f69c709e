// One compiler command, turned into steps. `build` and the launcher both come in here.
#pragma once

#include "engine/engine.h"

// Set for every tool that Archway starts. A launcher or preload library that sees it steps aside.
#define INSIDE_VARIABLE "ARCHWAY_INSIDE"

typedef enum CompilerFamily {
    COMPILER_NONE,
    COMPILER_GCC,
    COMPILER_NVCC,
    COMPILER_HIPCC
} CompilerFamily;

// By the program's name alone: cc, g++-12, aarch64-linux-gnu-gcc and clang++ are COMPILER_GCC.
CompilerFamily compiler_family(const char *program);

// All that a request points to must last as long as the engine.
typedef struct CompileRequest {
    StrList arguments;    // the compiler's path, then its arguments
    StrList environment;  // changes, as in Command
    StrList base_folders; // absolute; paths under them are keyed and embedded relatively
    const char *variant;  // for display, or NULL
    bool from_manifest;   // the step is `remembered`, and arguments are text, never shell code
    bool colour;          // ask for coloured messages
} CompileRequest;

// Adds the top-level step. Whatever isn't understood runs as it is, under a named reason.
// The output's folder must exist by the time the step starts.
Step *compile_add(Engine *engine, const CompileRequest *request);
// Whether the command only asks something, preprocesses, or reads standard input. It is cheap or
// can't be a step, so the launcher becomes the compiler.
bool compile_is_query(StrList arguments);
