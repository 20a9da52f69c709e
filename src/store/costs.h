// Each step's time and peak memory, learned from earlier runs and kept beside the cache.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

// Names a step across edits and moved folders.
typedef struct StepIdentity {
    const char *kind; // "cicc", "ptxas", "compile", "link", ...
    const char *unit; // the source, or the output of a link; root-relative where there is a root
    const char *arch; // "compute_80", "sm_80", or NULL
} StepIdentity;

typedef struct Cost {
    double seconds;  // CPU time
    uint64_t memory; // peak resident bytes
    bool measured;   // of this very step, not guessed from its siblings
} Cost;

typedef struct Costs Costs;

// Reads nothing until asked. With a NULL folder, costs last only as long as this process.
Costs *costs_open(const char *folder);
// Saves what was learned.
void costs_close(Costs *costs);

Cost costs_estimate(Costs *costs, StepIdentity identity);
void costs_record(Costs *costs, StepIdentity identity, double seconds, uint64_t memory);

// For sharing between machines. Tables are numbered, and the last is that of the families.
enum {
    COSTS_FAMILIES = 256,
    COSTS_TABLES
};

unsigned costs_table_of(StepIdentity identity);
// Adds to a table in `folder` the records of another machine's that it lacks. Appends the table to
// `merged`, unless that is NULL.
void costs_merge(const char *folder, unsigned table, Bytes theirs, Buffer *merged);
// Reads again what the folder holds about this step's unit.
void costs_reload(Costs *costs, StepIdentity identity);
