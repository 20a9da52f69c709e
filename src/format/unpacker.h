// Reads compressed bytes from their start, piece by piece, in memory that doesn't grow with them.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

// The most that one zip file or offload bundle may hold. Far less input can claim it.
#define UNPACKED_MOST_GB 64
#define UNPACKED_MOST_BYTES ((uint64_t)UNPACKED_MOST_GB << 30)

typedef enum Packing {
    PACKING_NONE,
    PACKING_DEFLATE, // with no header, as in a zip file
    PACKING_ZLIB,
    PACKING_ZSTD
} Packing;

typedef struct Unpacker {
    Packing packing;
    Bytes rest; // not consumed yet
    bool ended;
    void *state;
} Unpacker;

Unpacker unpacker_start(Packing packing, Bytes packed);
// All three are false when the data is damaged or ends first.
bool unpacker_read(Unpacker *unpacker, char *out, size_t size);
bool unpacker_skip(Unpacker *unpacker, uint64_t size);
// The buffer grows only as data arrives, so a damaged size can't exhaust memory.
bool unpacker_append(Unpacker *unpacker, uint64_t size, Buffer *out);
// Whether the data ends here. If so, `rest` is what follows it.
bool unpacker_at_end(Unpacker *unpacker);
void unpacker_free(Unpacker *unpacker);
