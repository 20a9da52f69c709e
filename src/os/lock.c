#include "os/lock.h"

#include "os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/file.h>
#include <unistd.h>

bool lock_take(FileLock *lock, const char *path, bool wait)
{
    lock->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock->descriptor < 0)
        return false;
    while (flock(lock->descriptor, wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0) {
        if (errno != EINTR) {
            lock_release(lock);
            return false;
        }
    }
    return true;
}

void lock_release(FileLock *lock)
{
    if (lock->descriptor >= 0)
        close(lock->descriptor);
    lock->descriptor = -1;
}

bool lock_read(const FileLock *lock, Buffer *content)
{
    return lseek(lock->descriptor, 0, SEEK_SET) == 0 &&
           descriptor_read(lock->descriptor, SIZE_MAX, content);
}

bool lock_write(const FileLock *lock, Bytes content)
{
    off_t old_size = lseek(lock->descriptor, 0, SEEK_END);
    return lseek(lock->descriptor, 0, SEEK_SET) == 0 &&
           descriptor_write(lock->descriptor, content) &&
           (old_size <= (off_t)content.size ||
            ftruncate(lock->descriptor, (off_t)content.size) == 0);
}
