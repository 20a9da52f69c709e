#include "select/system.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *system_platform(void)
{
#if defined(__x86_64__)
    return "linux-amd64";
#elif defined(__aarch64__)
    return "linux-arm64";
#else
    return "linux-other";
#endif
}

const char *system_variable(Pool *pool, const char *name)
{
    const char *value = secure_getenv(name);
    return value ? pool_copy(pool, value, strlen(value)) : NULL;
}

const char *system_absolute_path(Pool *pool, const char *path)
{
    const char *real = realpath(path, pool_alloc(pool, PATH_MAX));
    return real ? real : path;
}

bool system_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

char *system_read_file(Pool *pool, const char *path, size_t most, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return NULL;
    }
    // Room for a page at least, since the kernel's own files don't know their size. The rest is
    // for an index that is replaced meanwhile.
    size_t room = (size_t)status.st_size * 2 + 4096;
    room = room < most ? room : most;
    char *content = pool_alloc(pool, room + 1);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    ssize_t got = 0;
    for (*size = 0; *size != room;) {
        got = read(file, content + *size, room - *size);
        if (got > 0)
            *size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    int cause = errno;
    close(file);
    errno = cause;
    return got < 0 ? NULL : content;
}

// Opening it would enter the driver. This too obeys a container's rules for devices.
int system_device_error(const char *path)
{
    return access(path, R_OK | W_OK) == 0 ? 0 : errno;
}

#endif
