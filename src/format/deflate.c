#include "format/deflate.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

// What inflate reports in `data_type`.
enum {
    UNUSED_BITS = 63,
    IN_LAST_BLOCK = 64,
    BETWEEN_BLOCKS = 128
};

typedef struct BitRange {
    size_t start, end;
} BitRange;

// Blocks have no length field, so only decoding finds the last one.
static BitRange find_last_block(Bytes packed)
{
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        abort();
    BitRange block = {0};
    Bytef discarded[1 << 17];
    for (bool found = false; !found;) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        if (inflate(&stream, Z_BLOCK) != Z_OK)
            abort();
        if (stream.data_type & BETWEEN_BLOCKS) {
            block.start = block.end;
            block.end = stream.total_in * 8 - (size_t)(stream.data_type & UNUSED_BITS);
            found = stream.data_type & IN_LAST_BLOCK;
        }
    }
    inflateEnd(&stream);
    return block;
}

// libdeflate always ends its stream. This takes the mark off the last block, and adds an empty
// stored block, which ends on a whole byte. `packed` has room for five more. Returns the new size.
static size_t leave_open(char *packed, size_t size)
{
    static const unsigned char EMPTY_LENGTHS[] = {0, 0, 0xff, 0xff};
    BitRange block = find_last_block((Bytes){packed, size});
    unsigned char *bytes = (unsigned char *)packed;
    bytes[block.start / 8] &= (unsigned char)~(1U << block.start % 8);
    bytes[size] = 0;
    bytes[block.end / 8] &= (unsigned char)((1U << block.end % 8) - 1);
    size_t after_header = (block.end + 3 + 7) / 8;
    memcpy(bytes + after_header, EMPTY_LENGTHS, sizeof EMPTY_LENGTHS);
    return after_header + sizeof EMPTY_LENGTHS;
}

void deflate_append(Buffer *out, Bytes content, int level, bool last)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor)
        abort();
    size_t bound = libdeflate_deflate_compress_bound(compressor, content.size);
    char *room = buffer_reserve(out, bound + 5);
    size_t size = libdeflate_deflate_compress(compressor, content.data, content.size, room, bound);
    libdeflate_free_compressor(compressor);
    if (!size)
        abort();
    buffer_commit(out, last ? size : leave_open(room, size));
}
