// A folder of links to Archway that are named like compilers, to put first on PATH.
#pragma once

#include "base/error.h"

// The names of the compilers on PATH, sorted.
StrList links_default_names(Arena *arena);
// Makes nothing if one of the names isn't a compiler's, or is taken by another program.
bool links_make(Arena *arena, const char *folder, StrList names, Error *error);
