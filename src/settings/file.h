// The user's settings file: a YAML mapping from names to values.
#pragma once

#include "settings/settings.h"

// `path` is absolute. An error names the line.
bool settings_read_file(Arena *arena, Settings *settings, const char *path, Error *error);
