// What to change about a build, each item with what it would save.
#pragma once

#include "report/findings.h"

// Fills in `advice` from the rest.
void advice_give(Findings *findings);
