#include "os/limits.h"

#include <sched.h>

unsigned limits_affinity(void)
{
    cpu_set_t sets[8]; // room for 8192 cores
    if (sched_getaffinity(0, sizeof sets, sets) != 0)
        return 1;
    return (unsigned)CPU_COUNT_S(sizeof sets, sets);
}
