// What the steps that question a tool share.
#pragma once

#include "engine/engine.h"

// An engine for probes alone, which really runs them in a dry run too.
Engine *probe_engine_new(Arena *arena, const Settings *settings, const char *journal);

// A top-level step whose output is its answer. It is cached on the program's path and content.
Step *probe_add(Engine *engine, const char *question, StrList command);
// Adds a part that runs `command` and `arguments`, which end with NULL, in English.
Step *probe_ask(Step *step, StrList command, const char *const *arguments, StepHook *resume);
// If the part failed, fails `step` with its messages.
bool probe_part_succeeded(Step *step, const Step *part);
// Why a probe failed, as one line.
const char *probe_problem(Arena *arena, const Step *step);
// The rest of the last line that starts with `prefix`, or "".
const char *probe_line(Arena *arena, Bytes text, const char *prefix);
