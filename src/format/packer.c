#include "format/packer.h"

#include "format/deflate.h"
#include "format/endian.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum {
    DEFLATE_PIECE = 1 << 20,
    ZSTD_PIECE = 16 << 20,
    PIECES_PER_THREAD = 2 // one at work, and one ready for when it ends
};

typedef struct Piece {
    WorkerJob job;
    PackStream *stream;
    bool last;
    Buffer content, packed;
    uint32_t crc;
} Piece;

struct Packer {
    Workers *workers;
    size_t written, queued; // counts of pieces; the ring holds those between, then the open one
    size_t capacity;
    Piece ring[];
};

static size_t piece_size(Codec codec)
{
    return codec == CODEC_ZSTD ? ZSTD_PIECE : DEFLATE_PIECE;
}

uint64_t packer_thread_memory(Codec codec, int level)
{
    uint64_t tables_mb = codec != CODEC_ZSTD ? 10 : level > 19 ? 300 : level > 12 ? 100 : 30;
    return (uint64_t)PIECES_PER_THREAD * 2 * piece_size(codec) + (tables_mb << 20);
}

Packer *packer_start(Workers *workers)
{
    size_t capacity = (size_t)workers_count(workers) * PIECES_PER_THREAD;
    Packer *packer = heap_alloc(sizeof *packer + capacity * sizeof(Piece));
    *packer = (Packer){.workers = workers, .capacity = capacity};
    for (size_t i = 0; i < capacity; i++)
        packer->ring[i] = (Piece){0};
    return packer;
}

static void add_zstd_frame(Buffer *out, Bytes content, int level)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        abort();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(content.size);
    size_t size =
        ZSTD_compress2(compressor, buffer_reserve(out, room), room, content.data, content.size);
    ZSTD_freeCCtx(compressor);
    if (ZSTD_isError(size))
        abort(); // out of memory
    buffer_commit(out, size);
}

static void pack_piece(WorkerJob *job)
{
    Piece *piece = (Piece *)job;
    Bytes content = buffer_bytes(&piece->content);
    if (piece->stream->codec == CODEC_ZSTD) {
        add_zstd_frame(&piece->packed, content, piece->stream->level);
    } else if (piece->stream->codec != CODEC_NONE) {
        piece->crc = libdeflate_crc32(0, content.data, content.size);
        deflate_append(&piece->packed, content, piece->stream->level, piece->last);
    }
}

static void begin_stream(PackStream *stream)
{
    static const char GZIP_HEADER[] = {0x1f, (char)0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    if (stream->began)
        stream->began(stream);
    if (stream->codec == CODEC_GZIP)
        stream->write(stream, (Bytes){GZIP_HEADER, sizeof GZIP_HEADER});
}

static void end_stream(PackStream *stream)
{
    if (stream->codec == CODEC_GZIP) {
        Buffer trailer = {0};
        endian_add(&trailer, stream->crc, 4);
        endian_add(&trailer, stream->size, 4);
        stream->write(stream, buffer_bytes(&trailer));
        buffer_free(&trailer);
    }
    if (stream->ended)
        stream->ended(stream);
}

static void write_oldest(Packer *packer)
{
    Piece *piece = &packer->ring[packer->written++ % packer->capacity];
    workers_wait(packer->workers, &piece->job);
    PackStream *stream = piece->stream;
    if (!stream->size)
        begin_stream(stream);
    stream->size += piece->content.size;
    if (stream->codec == CODEC_DEFLATE || stream->codec == CODEC_GZIP)
        stream->crc = (uint32_t)crc32_combine(stream->crc, piece->crc, (long)piece->content.size);
    stream->write(stream,
                  buffer_bytes(stream->codec == CODEC_NONE ? &piece->content : &piece->packed));
    if (piece->last)
        end_stream(stream);
    buffer_clear(&piece->content);
    buffer_clear(&piece->packed);
}

static Piece *open_piece(Packer *packer)
{
    if (packer->queued - packer->written == packer->capacity)
        write_oldest(packer);
    return &packer->ring[packer->queued % packer->capacity];
}

static void queue_piece(Packer *packer, PackStream *stream, bool last)
{
    Piece *piece = open_piece(packer);
    piece->job.run = pack_piece;
    piece->stream = stream;
    piece->last = last;
    packer->queued++;
    workers_add(packer->workers, &piece->job);
}

void packer_add(Packer *packer, PackStream *stream, Bytes content)
{
    while (content.size) {
        Buffer *open = &open_piece(packer)->content;
        size_t room = piece_size(stream->codec) - open->size;
        size_t step = content.size < room ? content.size : room;
        // A full piece waits for more bytes, since the last one is packed differently.
        if (!room)
            queue_piece(packer, stream, false);
        else
            buffer_add(open, content.data, step);
        content = (Bytes){content.data + step, content.size - step};
    }
}

void packer_end(Packer *packer, PackStream *stream)
{
    queue_piece(packer, stream, true);
}

void packer_drain(Packer *packer)
{
    while (packer->written < packer->queued)
        write_oldest(packer);
}

void packer_free(Packer *packer)
{
    for (size_t i = packer->written; i < packer->queued; i++)
        workers_wait(packer->workers, &packer->ring[i % packer->capacity].job);
    for (size_t i = 0; i < packer->capacity; i++) {
        buffer_free(&packer->ring[i].content);
        buffer_free(&packer->ring[i].packed);
    }
    free(packer);
}
