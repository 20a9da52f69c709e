// A scope: the limits of -j and --memory, shared by a command and all its descendants.
#pragma once

#include "settings/settings.h"

// Appends the changes (as in Command) that put a child inside this process's scope and any that it
// inherited, and the job variables that the user left unset. Warns if no budget can be shared.
void scope_export(Arena *arena, const Settings *settings, StrList *environment);
