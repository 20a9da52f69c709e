// dist/. A variant's files go there together, once all of them are built. The index is also the
// record of which files are Archway's to delete.
#pragma once

#include "build/plan.h"

// Fills in the plan's `published`.
bool publish_read_indexes(Plan *plan, Error *error);
// Adds the step that copies the variant's files, with all they load.
// The caller makes it need every link.
Step *publish_add(Engine *engine, Plan *plan, VariantPlan *variant);
// Brings the indexes up to date, and removes the files that they no longer list.
bool publish_update_indexes(const Plan *plan, Error *error);
// What the index says, or would say, about a variant that was planned.
DistVariant publish_describe(Arena *arena, const VariantPlan *variant);
