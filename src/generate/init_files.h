// The files that a first manifest is guessed from.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Those below the current folder, sorted, less hidden ones and what builds left behind.
bool init_files(Arena *arena, StrList *files, Error *error);
// The start of a file: enough to guess from. "" if it can't be read.
const char *init_file_text(Arena *arena, const char *path);
bool init_files_have(StrList files, const char *extension);
// The name of a folder of tests or examples that holds the file, or NULL. Those often need
// frameworks that aren't there, and aren't what is shipped.
const char *init_side_folder(Arena *arena, const char *path);
