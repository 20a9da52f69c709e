// Sizes and durations as people write and read them.
#pragma once

#include "base/str.h"

#include <stdint.h>

// "600M", "1.5 GiB", "4096". Every suffix is a power of 1024.
bool size_parse(const char *text, uint64_t *bytes);
// "1.5 GB"
const char *size_text(Arena *arena, uint64_t bytes);
// "0.42 s", "3 min 20 s", "2 h 5 min"
const char *duration_text(Arena *arena, double seconds);
