// The manifest while it is being composed.
#pragma once

#include "generate/init_files.h"

typedef struct Draft {
    Arena *arena;
    StrList files;    // see init_files
    const char *name; // the project's
    Buffer targets;   // the lines under "targets:"
    bool cuda, rocm;  // it has code for these
    bool needs_gpu;   // it can't be built without that code
    bool cpu_unsure;  // nothing says whether it can
} Draft;

// Each adds the targets, and fills in what it learnt of GPUs.
bool init_describe_sources(Draft *draft, Error *error);
void init_describe_cmake(Draft *draft);
void init_describe_wheel(Draft *draft);

// `text` with only the characters that a target's name may have.
const char *draft_name(Arena *arena, const char *text);
// `text` as a YAML value that is safe inside [ ] and holds no variable.
const char *draft_word(Arena *arena, const char *text);
// "[a, b]", of such values.
const char *draft_list(Arena *arena, StrList texts);
// A pattern that matches only `path`.
const char *draft_literal(Arena *arena, const char *path);
// Whether a macro or an option of this name switches on code for `vendor`: "CUDA" or "HIP".
bool draft_is_gpu_switch(const char *name, const char *vendor);
