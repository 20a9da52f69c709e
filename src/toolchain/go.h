// The Go installations on this machine. Finding them starts no process.
#pragma once

#include "engine/engine.h"

// The path of each `go`, once, in the order of preference. `environment` is as in Command.
StrList go_search(Arena *arena, StrList roots, StrList environment);

typedef struct GoInstallation {
    const char *program;
    const char *problem; // why it can't be used, or NULL
    const char *version; // "1.23.4"
} GoInstallation;

// Adds a cached step that fills in the rest of `go`.
void go_probe_add(Engine *engine, Arena *arena, GoInstallation *go);
