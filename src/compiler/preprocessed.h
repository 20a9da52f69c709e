// The output of a preprocessor, as cudafe++ and cicc read it.
#pragma once

#include "format/digest.h"
#include "store/roots.h"

typedef struct EnteredFile {
    const char *path;
    bool system;
} EnteredFile;

typedef struct Preprocessed {
    Digest digest;                // with the markers' paths portable
    VEC(EnteredFile) headers;     // in order, with repeats
    bool reads_positions;         // __builtin_LINE or its kin: lines and files can be output
    bool has_anonymous_namespace; // outside system headers and the toolkit's
    bool is_ambiguous;            // a stray quote hides whether a raw string starts
} Preprocessed;

// `toolkit` is the start of the paths of the toolkit's own headers.
void preprocessed_scan(Arena *arena, Bytes text, const Roots *roots, const char *toolkit,
                       Preprocessed *scan);
// A copy that means the same program and doesn't change when lines move or the tree does.
void preprocessed_flatten(Arena *arena, Bytes text, const Roots *roots, Buffer *flat);
