// Hands a plan's commands to the engine as one graph, and notes how each variant ends.
#pragma once

#include "build/build.h"

void schedule_run(const BuildOptions *options, Plan *plan, Tally *tally);
