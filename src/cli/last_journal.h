// The journal of the last `build` or `run` in the current folder.
#pragma once

#include "cli/cli.h"

// The newer of the two, or NULL.
const char *last_journal_find(const Invocation *invocation, bool *is_build, Error *error);
