// This process's environment and surroundings.
#pragma once

#include "base/error.h"

// NULL when unset or empty.
const char *env_get(const char *name);
// A NULL value unsets.
void env_set(const char *name, const char *value);
// Every variable, as NAME=VALUE.
StrList env_all(Arena *arena);
// What a child would see under `changes` (see Command), or NULL when unset or empty.
const char *env_get_changed(StrList changes, const char *name);

// The running program's real path.
const char *env_own_program(Arena *arena);
// A file that comes with the program: beside it, or in lib/archway of the same prefix.
const char *env_find_companion(Arena *arena, const char *name, Error *error);
// Every executable file called `name` in the folders of `search_path`, in order.
StrList env_find_programs(Arena *arena, const char *name, const char *search_path);
// The first one on PATH, or NULL. A name with a slash is only checked.
const char *env_find_program(Arena *arena, const char *name);
const char *env_find_program_in(Arena *arena, const char *name, const char *search_path);
