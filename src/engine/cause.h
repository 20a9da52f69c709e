// Why a step ran, as the journal's `why` holds it. docs/explain.md lists the kinds.
#pragma once

#include "base/map.h"

typedef enum CauseKind {
    CAUSE_FIRST,
    CAUSE_TOOL,
    CAUSE_ARCHITECTURE,
    CAUSE_FLAG,
    CAUSE_VARIABLE,
    CAUSE_SETTING,
    CAUSE_ORDER,
    CAUSE_FILE,
    CAUSE_SHADOW, // `before` is the file that is no longer found
    CAUSE_APPEARED,
    CAUSE_ADDED,
    CAUSE_REMOVED,
    CAUSE_INPUT,
    CAUSE_MOVED,
    CAUSE_OUTPUT_MISSING,
    CAUSE_OUTPUT_ALTERED,
    CAUSE_EVICTED,
    CAUSE_FAILED,
    CAUSE_NOT_STORED,
    CAUSE_PASSED_THROUGH,
    CAUSE_ALWAYS,
    CAUSE_TOUCHED,
    CAUSE_ASKED,
    CAUSE_FORGOTTEN,
    CAUSE_UNRECORDED,
    CAUSE_KIND_COUNT
} CauseKind;

extern const char *const CAUSE_NAMES[CAUSE_KIND_COUNT];

typedef struct Cause {
    CauseKind kind;
    const char *name;           // "" if the kind has none. Paths are absolute
    const char *before, *after; // NULL: there was, or is, no such thing
} Cause;

enum {
    CAUSES_LIMIT = 16 // of one step; a toolkit's upgrade changes hundreds of headers
};

// A zeroed Causes is empty.
typedef struct Causes {
    const char *output; // the step's first, or NULL
    VEC(Cause) list;    // in the order of their kinds
    size_t omitted;     // those of the latest kinds give way
} Causes;

// Ignores a repeat, and shortens very long texts.
void causes_add(Arena *arena, Causes *causes, Cause cause);
// Labelled lines, as in a key: "output", each cause's kind with "was" and "now", and "omitted".
const char *causes_encode(Arena *arena, const Causes *causes);
// Passes over lines that it doesn't know.
Causes causes_decode(Arena *arena, const char *text);
