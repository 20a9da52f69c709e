// How a step's key differs from its last one, in the terms of the person who changed it.
#pragma once

#include "engine/cause.h"
#include "store/roots.h"

void key_changes_find(Arena *arena, const char *before, const char *after, const Roots *roots,
                      Causes *causes);
