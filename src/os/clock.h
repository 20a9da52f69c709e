#pragma once

#include <stdint.h>

// Seconds that never go back, comparable between processes on one machine.
double clock_seconds(void);
// Calendar time in nanoseconds.
int64_t clock_wall_ns(void);
// The coarse calendar clock that stamps files: a later write is stamped this or later.
int64_t clock_file_ns(void);
void clock_sleep(double seconds);
