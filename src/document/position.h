// A place in a text file.
#pragma once

#include "base/error.h"

// Both count from 1.
typedef struct Position {
    unsigned line, column;
} Position;

// A usage error that starts with "LINE:COLUMN: ". Returns false.
bool position_error(Error *error, Position at, const char *format, ...) PRINTF_LIKE(3, 4);
