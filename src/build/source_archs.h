// Sources that have an architecture list of their own, such as kernels for Hopper alone.
#pragma once

#include "build/target.h"

// Gives the planned compiles that `source_archs:` names their list in place of the variant's.
bool source_archs_plan(const TargetContext *context, Error *error);
