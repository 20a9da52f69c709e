// What the work folder remembers of earlier builds, so that a step whose key, facts and outputs
// are all unchanged costs a few `stat` calls. Losing it costs only lookups in the cache.
#pragma once

#include "engine/step.h"

#define STATE_HEADER "archway state 1"

typedef struct State State;

State *state_load(const char *path);
// Writes the file if anything changed.
void state_save(State *state);
void state_free(State *state);

// What stands between a step and being fresh.
typedef struct StateDoubt {
    bool known;       // the work folder remembers the step
    bool same_key;    // with this key
    const Fact *fact; // then, the first of its outputs and facts that no longer holds, or NULL
} StateDoubt;

StateDoubt state_doubt(State *state, const Step *step, Files *files);
bool state_is_fresh(State *state, const Step *step, Files *files);
// The step's outputs must be in place.
void state_record(State *state, const Step *step, Files *files);
void state_drop(State *state, const Step *step);
