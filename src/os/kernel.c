#include "os/kernel.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    MEMORY_FILE_CLOSE_ON_EXEC = 1,
    RANDOM_NO_WAIT = 1
};

ssize_t kernel_copy_range(int from, int to, size_t most)
{
    return syscall(__NR_copy_file_range, from, NULL, to, NULL, most, 0);
}

int kernel_memory_file(const char *name)
{
    return (int)syscall(__NR_memfd_create, name, MEMORY_FILE_CLOSE_ON_EXEC);
}

ssize_t kernel_random(void *bytes, size_t size)
{
    return syscall(__NR_getrandom, bytes, size, RANDOM_NO_WAIT);
}
