// Reading the files of options that a compile names, which may name further ones, or themselves.
#pragma once

#include "base/buffer.h"

// What one command has read so far. A zeroed one has read nothing.
typedef struct ResponseFiles {
    size_t count, bytes;
} ResponseFiles;

// Appends the file's text. False if it can't be read, or the command has read too much.
bool response_file_read(ResponseFiles *read, const char *path, Buffer *text);
