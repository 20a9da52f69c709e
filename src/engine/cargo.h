// How a step's maker describes its command for a remote worker, which has none of our files.
// The engine calls the step's `pack` hook once a slot is held. A hook that returns false leaves the
// step to this machine. The step's own command may start here at any time, so a hook changes
// neither that nor its files.
#pragma once

#include "base/map.h"
#include "engine/step.h"
#include "remote/action.h"

struct Cargo {
    Action action;
    StrList destinations; // here, for each of the outcome's files
    // Judges the outcome of a command that succeeded, and may change it. False: run it here.
    bool (*accept)(Step *step, Cargo *cargo, ActionOutcome *outcome);
    void *context; // for the hooks

    // The engine's own.
    Step *awaited;
    StepPacker *resume;
    Map inputs; // by name
};

// False if it can't be read, or another file has that name.
bool cargo_add_input(Step *step, Cargo *cargo, const char *name, const char *path);
void cargo_add_output(Step *step, Cargo *cargo, const char *name, const char *destination);
// Runs a command here, as a part. If it succeeds, `resume` goes on from there.
Step *cargo_await(Step *step, Cargo *cargo, const char *kind, StrList arguments,
                  StepPacker *resume);
// "remote-" and a number that no other step of the unit has, nor its text, but that is the same on
// every machine.
const char *cargo_name(Step *step);
// A path in the scratch folder that is this step's alone.
const char *cargo_scratch(Step *step, const char *suffix);
