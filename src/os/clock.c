#include "os/clock.h"

#include <time.h>

static int64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

double clock_seconds(void)
{
    return (double)read_ns(CLOCK_MONOTONIC) / 1e9;
}

int64_t clock_wall_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

int64_t clock_file_ns(void)
{
    return read_ns(CLOCK_REALTIME_COARSE);
}

// The calendar's lead over the steady clock. The order of the readings makes the mark a lower
// bound and the check an upper one, however long they take.
int64_t clock_mark(void)
{
    int64_t wall = clock_wall_ns();
    return wall - read_ns(CLOCK_MONOTONIC);
}

bool clock_was_set_back(int64_t mark)
{
    static const int64_t ROUNDING_NS = 1000000; // some sandboxes keep the two clocks apart
    int64_t steady = read_ns(CLOCK_MONOTONIC);
    return clock_wall_ns() - steady < mark - ROUNDING_NS;
}

void clock_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}
