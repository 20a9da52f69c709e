// Ninja's .ninja_log, versions 5 to 7. It is appended to, and each run's times start from zero.
#pragma once

#include "base/buffer.h"

typedef struct NinjaCommand {
    const char *output; // the first, if it has several
    double start, end;  // seconds since its run began
} NinjaCommand;

typedef struct NinjaRun {
    double time; // when it began, in seconds since 1970; 0 if the log doesn't tell
    VEC(NinjaCommand) commands;
} NinjaRun;

typedef VEC(NinjaRun) NinjaRuns;

// The newest first. Passes over damaged lines. False if it is no log of such a version.
bool ninja_log_parse(Arena *arena, Bytes text, NinjaRuns *runs);
