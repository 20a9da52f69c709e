// System calls for which glibc 2.17 has no function. On an old kernel they fail with ENOSYS.
#pragma once

#include <sys/types.h>

// copy_file_range, from and to each file's position.
ssize_t kernel_copy_range(int from, int to, size_t most);
// memfd_create, closed on exec.
int kernel_memory_file(const char *name);
// getrandom, without waiting.
ssize_t kernel_random(void *bytes, size_t size);
