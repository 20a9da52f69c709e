// What the launcher does for a compile inside a manifest's command, cmake or wheel target.
// Elsewhere all of these do nothing.
#pragma once

#include "engine/step.h"

// Refuses a command that goes against the variant, and adds the flags of its `cpu:`.
bool nested_compile_admit(Arena *arena, StrList *arguments, Error *error);
// Labels the step with the variant, and has it log the files that it read.
void nested_compile_label(Step *step);
void nested_compile_log(const Step *step);
