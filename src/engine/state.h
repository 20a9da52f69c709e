// What the work folder remembers of earlier builds, so that a step whose key, facts and outputs
// are all unchanged costs a few `stat` calls. Losing it costs only lookups in the cache.
#pragma once

#include "engine/step.h"

typedef struct State State;

State *state_load(const char *path);
// Writes the file if anything changed.
void state_save(State *state);
void state_free(State *state);

bool state_is_fresh(State *state, const Step *step, Files *files);
// The step's outputs must be in place.
void state_record(State *state, const Step *step, Files *files);
void state_drop(State *state, const Step *step);
