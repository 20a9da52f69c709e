// The error value. A function that can fail returns false or NULL and fills in an Error.
// Pass NULL where the cause doesn't matter.
#pragma once

#include "base/str.h"

typedef struct Error {
    bool usage;         // the command line or the manifest is wrong: exit 2, not 1
    int system_code;    // errno, or 0
    char message[2048]; // what happened and where; further lines say what to do
} Error;

// All return false, for `return error_set(...)`.
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_usage(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
// Adds ": " and the text of errno.
bool error_system(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
// Puts context and ": " before the message.
bool error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
// Adds an indented line that says what to do.
bool error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
