// zstd frames that carry their size and a checksum.
#pragma once

#include "base/buffer.h"

void compress_append(Buffer *frame, Bytes content, int level);
// False when the frame is damaged, is followed by other bytes, or holds more than `limit`.
bool decompress_append(Buffer *content, Bytes frame, size_t limit);
