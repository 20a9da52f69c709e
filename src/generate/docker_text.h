// Any text as a Dockerfile spells it, so that neither the builder nor a shell reads into it.
#pragma once

#include "base/buffer.h"

// For ENV, ARG and WORKDIR. It can't hold a line break.
const char *docker_word(Arena *arena, const char *text);
// What goes between the quotes of such a word.
const char *docker_escape(Arena *arena, const char *text);
// The array of a RUN that no shell reads.
const char *docker_array(Arena *arena, StrList words);
// The array of a COPY, whose paths the builder expands after it has read the array.
const char *docker_paths(Arena *arena, StrList paths);
// "CUDA_12_4_VERSION" for "cuda-12.4" and "VERSION".
const char *docker_argument_name(Arena *arena, const char *label, const char *suffix);
// Lower-case letters and digits, with "-" for anything else.
const char *docker_stage_name(Arena *arena, const char *label);
