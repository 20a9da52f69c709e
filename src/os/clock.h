#pragma once

#include <stdbool.h>
#include <stdint.h>

// Seconds that never go back, comparable between processes on one machine.
double clock_seconds(void);
// Calendar time in nanoseconds.
int64_t clock_wall_ns(void);
// The coarse calendar clock that stamps files: a later write is stamped this or later.
int64_t clock_file_ns(void);
// Whether the calendar clock has been set back since the mark was taken.
int64_t clock_mark(void);
bool clock_was_set_back(int64_t mark);
void clock_sleep(double seconds);
