// All that selecting asks of the OS: the files named *_linux.c and *_windows.c. Paths are UTF-8.
#pragma once

#include "select/nvidia_query.h"
#include "select/pool.h"

const char *system_platform(void);
// NULL if it is unset.
const char *system_variable(Pool *pool, const char *name);

// The path itself if it can't be resolved.
const char *system_absolute_path(Pool *pool, const char *path);
bool system_file_exists(const char *path);
// A regular file's first `most` bytes, and a NUL. NULL on failure, with errno set.
char *system_read_file(Pool *pool, const char *path, size_t most, size_t *size);
// 0 if this process may read and write it, or an errno.
int system_device_error(const char *path);

// Asks the driver in a child process.
void system_ask_nvidia(unsigned timeout_ms, NvidiaReply *reply);

#ifdef _WIN32
// With no fork, that child is this program again. Its main calls this first, and the child never
// returns from it.
void system_serve_as_child(void);
// Each gives the size with its NUL, or 0 if the result doesn't fit in SYSTEM_LONGEST_TEXT.
enum {
    SYSTEM_LONGEST_TEXT = 1 << 15
};
int system_to_wide(const char *text, wchar_t *wide);
int system_from_wide(const wchar_t *wide, char *text);
#endif
