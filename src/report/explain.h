// Why the steps of a build ran, from its journal, grouped by cause.
#pragma once

#include "base/error.h"
#include "engine/cause.h"

typedef struct ExplainedStep {
    const char *kind, *unit, *variant, *outcome, *level, *reason; // as in JournalEvent
    double *cpu_seconds;                                          // without the steps that it hosts
    Causes causes;                                                // at least one
} ExplainedStep;

typedef VEC(const ExplainedStep *) ExplainedSteps;

typedef struct CauseGroup {
    Cause cause;          // with only what its steps have in common
    ExplainedSteps steps; // by unit and variant
    double cpu_seconds;
} CauseGroup;

typedef struct Explanation {
    bool is_build;            // or else a run
    const char *folder;       // that paths are shown from
    const char *file;         // as the user named it, or NULL for the whole build
    ExplainedSteps steps;     // all, or those that make or compile `file`
    VEC(CauseGroup *) groups; // all, or those that `file` caused; the costliest first
    bool has_variants;        // more than one
} Explanation;

// The first three fields of `explanation` are the question.
bool explain_journal(Arena *arena, const char *journal, Explanation *explanation, Error *error);

// explain_text.c
// "include/common.h changed"
const char *explain_cause_text(Arena *arena, const Explanation *explanation, Cause cause);
// Unless `verbose`, long lists are cut short.
void explain_text(Arena *arena, const Explanation *explanation, bool verbose, Buffer *out);

// explain_json.c
void explain_json(Arena *arena, const Explanation *explanation, Buffer *out);
