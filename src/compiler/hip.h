// The front end for hipcc, and for clang on HIP sources: the steps of the driver's own plan, with
// the whole object cached on top.
#pragma once

#include "engine/step.h"

// The `prepare` hook of a step whose context is a CompileRequest.
void hip_prepare(Step *step);
