// Deflate data in pieces that are compressed apart and still join into one stream.
#pragma once

#include "base/buffer.h"

enum {
    DEFLATE_HIGHEST_LEVEL = 12
};

// Appends `content` as whole blocks. Only the `last` piece ends the stream.
void deflate_append(Buffer *out, Bytes content, int level, bool last);
