// Works out why a top-level step wasn't fresh, by comparing it with its precedent. Only steps that
// go in a journal are looked at, so a bare launcher does none of this.
#pragma once

#include "engine/step.h"

// Before anything is restored or run: notes what is in place.
void why_note_lookup(Step *step);
// When it has ended, and before the work folder remembers that: sets `why`, and the new precedent.
void why_settle(Step *step);
