#include "os/descriptor.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

bool descriptor_write(int descriptor, Bytes content)
{
    while (content.size) {
        ssize_t written = write(descriptor, content.data, content.size);
        if (written >= 0)
            content = (Bytes){content.data + written, content.size - (size_t)written};
        else if (errno == EAGAIN) // another program made a shared pipe non-blocking
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool descriptor_read(int descriptor, size_t limit, Buffer *content)
{
    struct stat status;
    size_t expected = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    for (size_t total = 0; total < limit;) {
        size_t wanted = total < expected ? expected - total + 1 : expected ? 1 : 4096;
        if (wanted > limit - total)
            wanted = limit - total;
        ssize_t got = read(descriptor, buffer_reserve(content, wanted), wanted);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return false;
        if (got > 0) {
            buffer_commit(content, (size_t)got);
            total += (size_t)got;
            if (total > expected)
                expected = 0;
        }
    }
    return true;
}
