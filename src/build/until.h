// `build --until TARGET[:STAGE]`: a first part of the build, which a later one carries on.
#pragma once

#include "build/plan.h"

// Marks what the chosen variants' target doesn't need as deferred, and so its later stages.
bool until_apply(Plan *plan, const char *request, Error *error);
// After the steps have run.
void until_note_ends(Plan *plan);
