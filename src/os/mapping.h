// Files as bytes in memory. Only the pages that are touched are read, and none is heap.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

// A zeroed Mapping is closed.
typedef struct Mapping {
    Bytes bytes;
} Mapping;

// A regular file, read-only.
bool mapping_open(Mapping *mapping, const char *path, Error *error);
// Room to write in, backed by a nameless file in the temporary folder. NULL on failure.
char *mapping_scratch(Mapping *mapping, uint64_t size, Error *error);
void mapping_close(Mapping *mapping);

// False also when either can't be read.
bool mapping_same_content(const char *first_path, const char *second_path);
