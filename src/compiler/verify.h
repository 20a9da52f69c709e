// --verify: compiles again with the plain compiler, and compares.
#pragma once

#include "compiler/unit.h"

// Whether this unit's result is one of the share to check.
bool verify_is_due(const Unit *unit);
// It was due, but no comparison can be made: counts that, and says why.
void verify_skip(Unit *unit, const char *why);
// From the `check` hook or its resumes. `plain` lacks only "-o FILE".
// A difference fails the step, keeps both outputs and drops the unit's cache entries.
void verify_start(Unit *unit, Command plain);
