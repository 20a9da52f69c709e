// select_timer MEGABYTES [DIST]: with that much memory in use, chooses a variant of DIST, or else
// only starts the driver. Prints the seconds that it took, and the result.
#include "select/archway_select.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static const char *start_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    return start && start(0) == 0 ? "driver" : NULL;
}

int main(int count, char **arguments)
{
    size_t size = count > 1 ? strtoul(arguments[1], NULL, 10) << 20 : 0;
    static volatile char *ballast;
    ballast = malloc(size + 1);
    for (size_t at = 0; ballast && at < size; at += 4096)
        ballast[at] = 1;
    double started = now();
    const char *result =
        count > 2 ? archway_selection_name(archway_select(arguments[2], NULL)) : start_driver();
    printf("%f %s\n", now() - started, result ? result : "none");
    return !result;
}
