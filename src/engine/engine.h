// Runs a graph of steps. Only the engine reads the cache, waits for a slot and records events.
// Relative paths in steps are relative to the current folder.
#pragma once

#include "engine/step.h"
#include "settings/settings.h"

typedef struct EngineProgress {
    size_t done, total;  // top-level steps
    size_t running;      // commands
    double seconds_left; // an estimate
    const Step *latest;  // the running command that started last, or NULL
} EngineProgress;

typedef struct EngineOptions {
    const Settings *settings;
    const char *state_path;   // where `remembered` steps are tracked, or NULL
    const char *journal_path; // a started journal to append to, or NULL
    bool keep_going;          // after a failure, build all that doesn't need the failed step
    bool dry_run;             // start nothing and write nothing: a step that isn't fresh counts
                              // as OUTCOME_RAN, and so does all that needs it
    bool verbose;             // print each command as it starts

    // The engine prints no step's messages: that is for `on_finished`. Both may be NULL.
    void (*on_finished)(void *context, const Step *step);               // top-level steps only
    void (*on_progress)(void *context, const EngineProgress *progress); // a few times a second
    void *context;
} EngineOptions;

Engine *engine_new(const EngineOptions *options);
// Saves state, costs and counters, and trims the cache if it is over its limit.
void engine_free(Engine *engine);

// Adds a top-level step. It and engine_arena last as long as the engine; its messages, facts and
// key only until `on_finished` returns. Hooks may add steps while the engine runs.
Step *engine_add(Engine *engine, const char *kind, const char *unit);
// Runs until every step has ended, and returns whether all succeeded. It can be called again with
// more steps. A stop signal cancels everything: see process_stop_signal.
bool engine_run(Engine *engine);

Arena *engine_arena(Engine *engine);
const Settings *engine_settings(const Engine *engine);
bool engine_is_dry_run(const Engine *engine);
Files *engine_files(Engine *engine);
Costs *engine_costs(Engine *engine);
// Adds one to a counter of `archway cache stats`.
void engine_count(Engine *engine, const char *group, const char *name);
// Stores one output of a finished part under a second key, for a step with that single output.
void engine_offer(Step *step, size_t output, const Key *key);
// Removes what the cache holds under the keys of a top-level step and its parts.
void engine_forget(Step *step);
