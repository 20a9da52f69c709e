// The Python interpreters on this machine. Finding one starts no process.
#pragma once

#include "base/str.h"

// Whether the word is a version such as 3.12 or 3.13t, and if so its minor number.
bool python_parse_version(const char *word, unsigned *minor);
// The interpreter of that version on PATH, or among pyenv's and uv's. NULL if there is none.
// `environment` is as in Command.
const char *python_find(Arena *arena, const char *version, StrList environment);
// If `program` is one of pyenv's shims, the files that choose its version in `folder`, present or
// not.
StrList python_choosers(Arena *arena, const char *program, const char *folder);
