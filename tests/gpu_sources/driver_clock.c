// For LD_PRELOAD: a process that loads the NVIDIA driver writes to the file $DRIVER_CLOCK the
// seconds from then until its _exit. The child in which `archway select` asks does nothing else.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double loaded;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void *dlopen(const char *file, int mode)
{
    if (loaded == 0 && file && !strcmp(file, "libcuda.so.1") && !(mode & RTLD_NOLOAD))
        loaded = now();
    return ((void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen"))(file, mode);
}

void _exit(int status)
{
    double seconds = now() - loaded;
    const char *path = getenv("DRIVER_CLOCK");
    FILE *file = loaded > 0 && path ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%.6f\n", seconds);
        fclose(file);
    }
    for (;;)
        syscall(SYS_exit_group, status);
}
