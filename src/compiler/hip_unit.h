// What the files of the HIP front end share.
#pragma once

#include "base/map.h"
#include "compiler/hip_command.h"
#include "compiler/hip_plan.h"
#include "compiler/host_probe.h"
#include "compiler/unit.h"

typedef struct HipUnit HipUnit;

// A line of the plan at work.
typedef struct HipTask {
    HipUnit *hip;
    HipLine *line;
    Step *step;

    // A device compile.
    Step *fingerprint;   // the run of its front end alone, once added
    Step *lookup;        // of its result by the fingerprint
    bool by_fingerprint; // that found it
} HipTask;

struct HipUnit {
    Unit unit;
    HipCommand command;
    Step *planning;
    HipPlan plan;
    HostProbe tools; // the programs of the plan, and what made the driver choose them
    bool planned;    // the plan is understood
    StepHook *after_planning;

    const char *scratch;
    StrList environment;   // for the tools
    const char *cuid;      // our -cuid= option, or NULL
    VEC(HipTask *) tasks;  // in the plan's order
    HipTask *last_compile; // its depfile is the one that the plain compiler leaves
    Steps extras;          // other parts that the unit waits for
    Step *user_headers;    // the one of them that writes a -MMD depfile, or NULL
    Map readings;          // the Facts of passes that have ended, by the headers that they read
};

// hip_tools.c
// Adds what decides the plan, apart from the arguments and the facts.
void hip_tools_add_to_key(const HipUnit *hip, Key *key);
// Adds the variables that the plan's own programs read.
void hip_tools_add_variables(const HipUnit *hip, Key *key);
// Whether the compiler is a script that may do anything.
bool hip_tools_are_wrapped(const HipUnit *hip);
// Fills in `tools`. `clang` is the program that hipcc says it runs, or NULL. Returns a reason to
// pass through, or NULL.
const char *hip_tools_find(HipUnit *hip, const char *clang);

// hip_cuid.c
// Puts our id of the unit in the plan, unless the user has chosen one.
void hip_choose_cuid(HipUnit *hip);

// hip_steps.c
void hip_steps_add(HipUnit *hip);
// Adds all that the line's result depends on, apart from its inputs and headers.
void hip_key_line(const HipTask *task, const char *kind, Key *key);
// Makes `step` a cached run of the task's compiler, whose headers become its facts. `action`
// replaces the planned one unless it is NULL.
void hip_set_compile(const HipTask *task, Step *step, const char *action, const char *output);
// The `ran` hook that it sets.
void hip_witness_headers(Step *step);

// hip_fingerprint.c
// The `missed` hook of a device compile.
void hip_try_fingerprint(Step *step);
// Adds the step that files a freshly compiled program under its fingerprint.
Step *hip_add_late_fingerprint(HipTask *task);
