// The front end for nvcc: the steps of its own plan, with the whole object cached on top.
#pragma once

#include "engine/step.h"

// The `prepare` hook of a step whose context is a CompileRequest.
void nvcc_prepare(Step *step);
