// What the starter asks of the OS: start_linux.c and start_windows.c. Text is UTF-8.
#pragma once

#include "select/pool.h"

// This program's file, with links resolved. NULL if it can't be told.
char *start_own_path(Pool *pool);
// Runs the program with our arguments, and with `assignment` in its environment unless that is "".
// Returns only if it can't start, with the cause.
const char *start_program(Pool *pool, const char *path, char **arguments, const char *assignment);
