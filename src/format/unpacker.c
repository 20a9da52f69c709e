#include "format/unpacker.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    PIECE_SIZE = 1 << 16,
    ZLIB_LARGEST_STEP = 1 << 30, // it counts in 32 bits
    ZSTD_LARGEST_WINDOW_LOG = 31 // clang compresses bundles in long mode
};

Unpacker unpacker_start(Packing packing, Bytes packed)
{
    Unpacker unpacker = {.packing = packing, .rest = packed};
    if (packing == PACKING_ZSTD) {
        unpacker.state = ZSTD_createDCtx();
        if (!unpacker.state)
            abort();
        ZSTD_DCtx_setParameter(unpacker.state, ZSTD_d_windowLogMax, ZSTD_LARGEST_WINDOW_LOG);
    } else if (packing != PACKING_NONE) {
        z_stream *stream = unpacker.state = heap_alloc(sizeof *stream);
        *stream = (z_stream){0};
        if (inflateInit2(stream, packing == PACKING_DEFLATE ? -MAX_WBITS : MAX_WBITS) != Z_OK)
            abort();
    }
    return unpacker;
}

static size_t least(uint64_t a, uint64_t b)
{
    return (size_t)(a < b ? a : b);
}

// Each step reports what it consumed and made, and is false on damage.
static bool step_zstd(Unpacker *unpacker, char *out, size_t room, size_t *used, size_t *made)
{
    ZSTD_inBuffer input = {unpacker->rest.data, unpacker->rest.size, 0};
    ZSTD_outBuffer output = {out, room, 0};
    size_t result = ZSTD_decompressStream(unpacker->state, &output, &input);
    *used = input.pos;
    *made = output.pos;
    unpacker->ended = result == 0;
    return !ZSTD_isError(result);
}

static bool step_zlib(Unpacker *unpacker, char *out, size_t room, size_t *used, size_t *made)
{
    z_stream *stream = unpacker->state;
    stream->next_in = (const Bytef *)unpacker->rest.data;
    stream->avail_in = (uInt)least(unpacker->rest.size, ZLIB_LARGEST_STEP);
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)least(room, ZLIB_LARGEST_STEP);
    int result = inflate(stream, Z_NO_FLUSH);
    *used = (size_t)((const char *)stream->next_in - unpacker->rest.data);
    *made = (size_t)((char *)stream->next_out - out);
    unpacker->ended = result == Z_STREAM_END;
    return result == Z_OK || result == Z_STREAM_END;
}

static bool step_copy(Unpacker *unpacker, char *out, size_t room, size_t *used, size_t *made)
{
    *used = *made = least(room, unpacker->rest.size);
    if (*made)
        memcpy(out, unpacker->rest.data, *made);
    unpacker->ended = *used == unpacker->rest.size;
    return true;
}

// Fills `out`, or as much of it as there is data for.
static bool fill(Unpacker *unpacker, char *out, size_t size, size_t *filled)
{
    for (*filled = 0; *filled < size && !unpacker->ended;) {
        size_t used, made;
        bool sound = (unpacker->packing == PACKING_ZSTD ? step_zstd
                      : unpacker->packing == PACKING_NONE
                          ? step_copy
                          : step_zlib)(unpacker, out + *filled, size - *filled, &used, &made);
        if (!sound || (used == 0 && made == 0 && !unpacker->ended))
            return false;
        unpacker->rest.data += used;
        unpacker->rest.size -= used;
        *filled += made;
    }
    return true;
}

bool unpacker_read(Unpacker *unpacker, char *out, size_t size)
{
    size_t filled;
    return fill(unpacker, out, size, &filled) && filled == size;
}

bool unpacker_skip(Unpacker *unpacker, uint64_t size)
{
    char piece[PIECE_SIZE];
    for (; size > 0; size -= least(size, PIECE_SIZE))
        if (!unpacker_read(unpacker, piece, least(size, PIECE_SIZE)))
            return false;
    return true;
}

bool unpacker_append(Unpacker *unpacker, uint64_t size, Buffer *out)
{
    for (; size > 0; size -= least(size, PIECE_SIZE)) {
        size_t step = least(size, PIECE_SIZE);
        bool whole = unpacker_read(unpacker, buffer_reserve(out, step), step);
        buffer_commit(out, whole ? step : 0);
        if (!whole)
            return false;
    }
    return true;
}

bool unpacker_at_end(Unpacker *unpacker)
{
    char extra;
    size_t filled;
    return fill(unpacker, &extra, 1, &filled) && filled == 0;
}

void unpacker_free(Unpacker *unpacker)
{
    if (unpacker->packing == PACKING_ZSTD) {
        ZSTD_freeDCtx(unpacker->state);
    } else if (unpacker->state) {
        inflateEnd(unpacker->state);
        free(unpacker->state);
    }
    unpacker->state = NULL;
}
