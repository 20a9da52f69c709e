// A variant's compile_commands.json, for editors and linters.
#pragma once

#include "build/plan.h"

const char *compile_commands_path(Arena *arena, const VariantPlan *variant);
// Leaves an unchanged file untouched, since editors start over when it changes.
bool compile_commands_write(const Plan *plan, const VariantPlan *variant, Error *error);
