// What a build prints while it runs: a status line on a terminal, a line a step elsewhere.
#pragma once

#include "build/build.h"

typedef struct Progress {
    Arena *arena;
    bool interactive;
    bool dry_run;
    VEC(StrList) commands; // of a dry run, in an order in which they could run
    Map notes;             // said already
} Progress;

// The hooks of BuildOptions. Their context is a Progress.
void progress_skipped(void *context, const VariantPlan *variant);
void progress_finished(void *context, const Step *step, StrList command, const Tally *tally);
void progress_update(void *context, const EngineProgress *state);
