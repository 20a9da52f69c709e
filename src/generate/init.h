// A first manifest for the current folder, from its files and the installed toolkits.
#pragma once

#include "base/error.h"
#include "settings/settings.h"

typedef enum InitKind {
    INIT_GUESS,
    INIT_SOURCES,
    INIT_CMAKE,
    INIT_WHEEL
} InitKind;

typedef struct FirstManifest {
    const char *text;
    const char *subject; // "a CMake project"
    StrList variants;
    StrList warnings;
} FirstManifest;

// Writes no file of the project, and runs none.
bool init_compose(Arena *arena, const Settings *settings, InitKind kind, FirstManifest *first,
                  Error *error);
