// Where a variant's outside libraries are looked for, and where they go in dist/.
#pragma once

#include "build/plan.h"
#include "bundle/bundle.h"

// Its paths are under dist/. With `forecast`, the links are taken from the plan, as they may not
// have run yet.
BundleRequest vendor_request(Arena *arena, const VariantPlan *variant, bool forecast);
// All that decides the bundle, apart from the files that it looks at.
void vendor_add_key(Arena *arena, Plan *plan, const VariantPlan *variant, Key *key);
// Analyses and lays out. If any library ships, it asks the compiler for its folders.
bool vendor_bundle(Arena *arena, Plan *plan, const VariantPlan *variant, BundleRequest request,
                   Bundle *bundle, Error *error);
// Whether the variant's own build made the file, though no target lists it.
bool vendor_is_own(Arena *arena, const Plan *plan, const VariantPlan *variant,
                   const BundleFile *file);
