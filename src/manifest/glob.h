// File patterns: `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any depth of folders.
#pragma once

#include "base/error.h"
#include "base/map.h"

// Whether one name, with no slash, matches a pattern that may have `{a,b}`.
bool glob_matches_name(const char *pattern, const char *name);

// The patterns that `{a,b}` stands for. Fails on an open brace, or on too many.
bool glob_alternatives(Arena *arena, const char *pattern, StrList *alternatives, Error *error);

// The rest take a normalised pattern without alternatives.

bool glob_has_wildcard(const char *pattern);
// Whether the path, or a folder above it, matches.
bool glob_covers(const char *pattern, const char *path);
// Adds the files that match, named as the pattern names them: absolute or relative to `root`.
// Wildcards skip hidden names and the root's dist/, and `**` follows no link to a folder.
// `listings` remembers each folder read, for the next call.
bool glob_find(Arena *arena, Map *listings, const char *root, const char *pattern, StrList *files,
               Error *error);
