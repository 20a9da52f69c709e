// For LD_PRELOAD into Archway, and not into what that starts.
//
//   STOP_AT=N         SIGSTOP before its Nth change to a file or folder
//   COUNT_FILE=PATH   gets the number of those changes at exit
//   CLOCK_SHIFT=S     the calendar clock reads S seconds more ...
//   SHIFT_ENDS=PATH   ... until this file exists
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static pid_t owner;
static long count, stop_at, shift;
static const char *count_file, *shift_ends;

static long number(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
    owner = getpid();
    stop_at = number("STOP_AT");
    shift = number("CLOCK_SHIFT");
    count_file = getenv("COUNT_FILE");
    shift_ends = getenv("SHIFT_ENDS");
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void finish(void)
{
    FILE *file = count_file && getpid() == owner ? fopen(count_file, "w") : NULL;
    if (file) {
        fprintf(file, "%ld", count);
        fclose(file);
    }
}

static void note_change(void)
{
    if (getpid() == owner && __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) == stop_at)
        kill(owner, SIGSTOP);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COUNTED(type, name, parameters, arguments)                                                 \
    type name parameters                                                                           \
    {                                                                                              \
        note_change();                                                                             \
        return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments;                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

COUNTED(ssize_t, write, (int fd, const void *buf, size_t n), (fd, buf, n))
COUNTED(ssize_t, pwrite, (int fd, const void *buf, size_t n, off_t offset), (fd, buf, n, offset))
COUNTED(int, ftruncate, (int fd, off_t length), (fd, length))
COUNTED(int, rename, (const char *old, const char *new), (old, new))
COUNTED(int, unlink, (const char *name), (name))
COUNTED(int, mkdir, (const char *path, mode_t mode), (path, mode))

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (shift && (clock_id == CLOCK_REALTIME || clock_id == CLOCK_REALTIME_COARSE) &&
        !(shift_ends && access(shift_ends, F_OK) == 0))
        tp->tv_sec += shift;
    return result;
}
