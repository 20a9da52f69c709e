// Whole reads and writes on open descriptors, for the other files of this folder.
#pragma once

#include "base/buffer.h"

// Both leave the cause of a failure in errno.
bool descriptor_write(int descriptor, Bytes content);
// Appends up to `limit` bytes, from the current position to the end.
bool descriptor_read(int descriptor, size_t limit, Buffer *content);
