// An nvcc command line, read strictly: an option that isn't known refuses it.
#pragma once

#include "compiler/gcc_command.h"

typedef struct NvccCommand {
    const char *refusal; // why it can't be split, or NULL
    const char *source, *output;
    const char *host;    // the host compiler, or its folder, as named
    Arguments arguments; // with option files and NVCC_*_FLAGS read in; without the output, the
                         // depfile's options and --threads

    DepfileMode depfile_mode;
    const char *depfile, *depfile_target;
    bool phony_targets; // -MP

    // To ask nvcc for its plan: the words as they came, less --threads, which reorders the plan.
    StrList plan_arguments, plan_environment;
    StrList option_files, option_texts;
    StrList subtle_texts; // option files and variables with quoting that we may read differently
    unsigned threads;     // --threads; 0 if not given
    unsigned split;       // --split-compile; likewise
    bool native;          // it asks about this machine's CPU or GPU
} NvccCommand;

// `arguments` starts with the compiler.
void nvcc_command_parse(Arena *arena, StrList arguments, StrList environment, NvccCommand *command);
