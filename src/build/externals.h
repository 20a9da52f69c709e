// `external:`, as the index of variants passes it on to `archway package`.
#pragma once

#include "build/plan.h"

// The packages that the variant's wheel targets name, and torch if they were built with it. Each is
// pinned to the version in the build's environment, where it is there.
StrList externals_describe(Arena *arena, const VariantPlan *variant);
