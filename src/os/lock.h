// Exclusive locks on files, which the kernel frees when the holder dies.
#pragma once

#include "base/buffer.h"

typedef struct FileLock {
    int descriptor;
} FileLock;

// Creates the file if needed. Without `wait`, fails at once when another process holds it.
bool lock_take(FileLock *lock, const char *path, bool wait);
void lock_release(FileLock *lock);
// The locked file's own content, for small records that many processes update.
bool lock_read(const FileLock *lock, Buffer *content);
bool lock_write(const FileLock *lock, Bytes content);
