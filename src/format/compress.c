#include "format/compress.h"

#include <zstd.h>

// Setting a context up costs more than a small frame does, so each lasts as long as the process.
static ZSTD_CCtx *compressor;
static ZSTD_DCtx *decompressor;

void compress_append(Buffer *frame, Bytes content, int level)
{
    if (!compressor)
        compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(content.size);
    size_t size =
        ZSTD_compress2(compressor, buffer_reserve(frame, room), room, content.data, content.size);
    buffer_commit(frame, ZSTD_isError(size) ? 0 : size); // an empty frame reads as damaged
}

bool decompress_append(Buffer *content, Bytes frame, size_t limit)
{
    // A block of at most 128 KB takes at least four bytes, which bounds what a frame can claim.
    enum {
        GREATEST_RATIO = 32 * 1024
    };
    unsigned long long claimed = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (claimed > limit || claimed / GREATEST_RATIO > frame.size ||
        ZSTD_findFrameCompressedSize(frame.data, frame.size) != frame.size)
        return false;
    if (!decompressor)
        decompressor = ZSTD_createDCtx();
    size_t size = ZSTD_decompressDCtx(decompressor, buffer_reserve(content, claimed), claimed,
                                      frame.data, frame.size);
    buffer_commit(content, size == claimed ? size : 0);
    return size == claimed;
}
