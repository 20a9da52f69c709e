// A hipcc or clang command line for HIP, read strictly: an option that isn't known refuses it.
#pragma once

#include "compiler/gcc_command.h"

typedef struct HipCommand {
    GccCommand gcc; // with HIP's options among its arguments, and what hipcc's variable adds
                    // among its traits
    bool through_hipcc;
    StrList archs;    // as named
    bool names_cuid;  // the user has chosen the unit's id
    bool names_rocm;  // --rocm-path, so clang needn't search
    bool is_opaque;   // only the driver's plan says what it means, as with "native"
    const char *jobs; // -parallel-jobs=N as written, or NULL. It isn't among the arguments
    unsigned threads; // its N
} HipCommand;

// `arguments` starts with the compiler.
void hip_command_parse(Arena *arena, StrList arguments, StrList environment, HipCommand *command);
// Whether the word adds or removes architectures.
bool hip_is_arch_option(const char *word);
