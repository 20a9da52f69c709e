// Finding the real tool behind a name, when compiler caches have put links on PATH.
#pragma once

#include "base/str.h"

// Whether the name is that of Archway, ccache or sccache.
bool program_is_named_launcher(const char *path);
// Whether the file is, or links to, one of them.
bool program_is_launcher(Arena *arena, const char *path);
// Whether the file at this very path is a program, and no launcher.
bool program_is_tool(Arena *arena, const char *path);
// Every program of that name on `search_path`, in order, without launchers.
StrList program_candidates(Arena *arena, const char *name, const char *search_path);
// The program that a name or a path stands for, or NULL. A link to a launcher stands for the first
// candidate of its name.
const char *program_find(Arena *arena, const char *name, const char *search_path);
// The bin/ folder of each root, then the folders of PATH. `environment` is as in Command.
StrList program_folders(Arena *arena, StrList roots, StrList environment);
