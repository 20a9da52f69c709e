// The environment in which every compiler that a command starts goes through the launcher.
#pragma once

#include "settings/settings.h"

typedef struct Interception {
    StrList environment;        // changes, as in Command
    const char *private_folder; // holds a link to the library until the end, or NULL
} Interception;

// The launchers get the cache, base folders, journal and reuse choices of `settings`.
// Call interception_close afterwards, also on failure.
bool interception_open(Arena *arena, const Settings *settings, Interception *interception,
                       Error *error);
void interception_close(Interception *interception);
