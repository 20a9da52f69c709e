// The half of the engine that starts commands: it waits for a slot, runs, and learns the cost.
#pragma once

#include "engine/engine.h"

typedef struct Runner Runner;

// Touches nothing shared until the first command is submitted, so that hits stay cheap.
Runner *runner_new(const Settings *settings, Costs *costs, bool verbose);
void runner_free(Runner *runner);

// Names the folder that holds this process's scratch files, once it exists. They count as memory
// if that is where they are kept, and a step that fills the folder fails.
void runner_set_scratch(Runner *runner, const char *folder);

void runner_submit(Runner *runner, Step *step);
// Withdraws a submitted step, killing its command if that has started.
void runner_cancel(Runner *runner, Step *step);
// Starts what fits, then waits up to `seconds` for a command to end for good, or for a stop
// signal. Returns that step with `result`, `started` and `attempts` filled in, or NULL.
// With `seconds` 0 it doesn't sleep.
Step *runner_poll(Runner *runner, double seconds);

typedef struct RunnerLoad {
    size_t running, waiting; // commands
    unsigned cores;          // the most this process may use
    bool idle_cores;         // at the last poll, cores were free and no waiting command fitted
    const Step *latest;      // the running step that started last, or NULL
} RunnerLoad;

RunnerLoad runner_load(const Runner *runner);
