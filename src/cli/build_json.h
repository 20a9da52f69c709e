// The result of `archway build --json`. docs/formats.md describes it.
#pragma once

#include "cli/progress.h"

void build_json_print(const Plan *plan, const Tally *tally, const Progress *progress,
                      bool succeeded, double seconds);
// The same form, for a build that couldn't start.
void build_json_print_error(const Error *error);
