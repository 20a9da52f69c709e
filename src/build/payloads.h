// `payloads:`: a command target that gets its platform's variants as gzip files, to embed them.
#pragma once

#include "build/nested.h"

// Call it before the target's own action is added.
bool payloads_plan(Nested *nested, Error *error);
// Skips the `per: platform` targets of a platform that has no variant, built now or before.
void payloads_skip_empty_platforms(Plan *plan);
// From the step's `prepare`, once the platform's variants are published.
bool payloads_add_key(NestedRun *run, Error *error);
