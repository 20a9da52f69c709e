// The folders that a build tool's command line names.
#pragma once

#include "base/str.h"

typedef struct CommandFolders {
    const char *source; // where it reads the project, or where it starts; never NULL
    const char *build;  // where it builds, if it says so; else NULL
} CommandFolders;

// Knows cmake, ninja, make, meson, configure scripts, pip, uv and Python's `build` and setup.py.
// `current` and the results are absolute.
CommandFolders command_folders(Arena *arena, StrList command, const char *current);
