#include "os/bell.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPEN_FLAGS = O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW
};

int bell_open(const char *path)
{
    if (mkfifo(path, 0600) != 0 && errno != EEXIST)
        return -1;
    // Being a writer too, the owner never sees the end of the file.
    return open(path, O_RDWR | OPEN_FLAGS);
}

bool bell_has_rung(int bell)
{
    char rings[512];
    return bell >= 0 && read(bell, rings, sizeof rings) > 0;
}

void bell_ring(const char *path)
{
    // Being a reader too, the ringer gets no SIGPIPE from an owner that has just died.
    int bell = open(path, O_RDWR | OPEN_FLAGS);
    if (bell < 0)
        return;
    ssize_t written = write(bell, "", 1);
    (void)written; // a full bell has rung already
    close(bell);
}

int bell_watch(const char *path)
{
    return open(path, O_WRONLY | OPEN_FLAGS);
}

bool bell_has_owner(const char *path)
{
    int watch = bell_watch(path);
    bool gone = watch < 0 && (errno == ENXIO || errno == ENOENT);
    bell_close(watch);
    return !gone;
}

bool bell_owner_left(int watch)
{
    struct pollfd entry = {.fd = watch};
    return watch >= 0 && poll(&entry, 1, 0) > 0;
}

void bell_close(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}
