// Where the bytes are, and ways to have fewer.
#pragma once

#include "inspect/coverage.h"

// Indented lines, each after a newline: the largest files by architecture, then ways to fit.
const char *size_advice(Arena *arena, FileSet files);
// A warning if the file's device code nears the 2 GB that a linker can address. Else NULL.
const char *size_advice_near_limit(Arena *arena, const InspectedFile *file);
// The largest first.
FileSet files_by_size(Arena *arena, FileSet files);
