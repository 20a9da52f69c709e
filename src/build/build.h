// Building the manifest in the current folder.
#pragma once

#include "build/plan.h"
#include "build/tally.h"

typedef struct BuildOptions {
    const Settings *settings;
    StrList names;     // variants or patterns; none: all
    StrList skip;      // patterns
    StrList overrides; // KEY=VALUE, for the manifest
    const char *until; // TARGET[:STAGE], or NULL
    bool require_all;  // a missing toolkit is an error
    bool keep_going, dry_run, verbose, colour;

    void (*on_skipped)(void *context, const VariantPlan *variant);
    // `command` is only set in a dry run, for a step that would start one.
    void (*on_finished)(void *context, const Step *step, StrList command, const Tally *tally);
    void (*on_progress)(void *context, const EngineProgress *progress);
    void *context;
} BuildOptions;

// Fails, with nothing built, on a mistake in the request or the manifest. Otherwise the plan's
// variants say how each ended. It catches stop signals: see process_stop_signal.
bool build_run(Arena *arena, const BuildOptions *options, Plan *plan, Tally *tally, Error *error);

// Removes the work folder and the files that builds put in dist/, and lists them.
bool build_clean(Arena *arena, bool dry_run, StrList *removed, Error *error);
