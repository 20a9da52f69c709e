// A scope: the limits of -j and --memory, shared by a command and all its descendants.
#pragma once

#include "settings/settings.h"

typedef struct Scope Scope;

// Opens a scope, inside any that this process inherited, for the life of a child command. Appends
// to `environment` the changes (as in Command) that put the child inside it, and the job variables
// that the user left unset. It can't fail: with no usable ledger, each process keeps the limits
// on its own.
Scope *scope_open(Arena *arena, const Settings *settings, StrList *environment);
// Call it when the child has ended.
void scope_close(Scope *scope);
