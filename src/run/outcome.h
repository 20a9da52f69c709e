// A run's result, for people and for programs.
#pragma once

#include "run/run.h"

enum {
    RUN_JSON_VERSION = 1
};

// A few lines, each starting with "archway: ".
void outcome_text(Arena *arena, const RunResult *result, const Settings *settings, Buffer *out);
// One line.
void outcome_json(const RunResult *result, const Settings *settings, Buffer *out);
