// The small text files of /proc and /sys, which have no size and may vanish at any moment.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Reads what fits, and ends it with a NUL.
bool kernel_file_read(const char *path, char *text, size_t capacity);
// The number after `label` on the first line that starts with it. False for "max" and "-1".
bool kernel_text_field(const char *text, const char *label, uint64_t *value);
bool kernel_file_field(const char *path, const char *label, uint64_t *value);
