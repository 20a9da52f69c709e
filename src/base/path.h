// Paths as text. Nothing here looks at the disk.
#pragma once

#include "base/str.h"

bool path_is_absolute(const char *path);
// `name` itself when it is absolute or `folder` is empty.
const char *path_join(Arena *arena, const char *folder, const char *name);
// "." for a bare name.
const char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);
// With its dot, or "".
const char *path_extension(const char *path);
const char *path_without_extension(Arena *arena, const char *path);
// Drops ".", doubled and final slashes, and resolves ".." as if there were no links.
const char *path_normalise(Arena *arena, const char *path);
// What follows `folder` in `path` ("" or "/..."), or NULL when the path is elsewhere.
const char *path_inside(const char *path, const char *folder);
// The way from `folder` to `path`. Both are normalised, and absolute or relative to one place.
const char *path_relative(Arena *arena, const char *folder, const char *path);
