// Compresses one stream after another on several threads, in bounded memory. Streams are cut into
// pieces of a fixed size, so the bytes don't depend on the number of threads.
#pragma once

#include "base/buffer.h"
#include "os/workers.h"

#include <stdint.h>

typedef enum Codec {
    CODEC_NONE,
    CODEC_DEFLATE, // one stream with no header, as in a zip file
    CODEC_GZIP,    // one member, with no name and no time
    CODEC_ZSTD     // a frame for each piece
} Codec;

// Put it first in a struct that holds what its hooks need. The hooks are called in the order of the
// streams, on the caller's thread, during any later call to the packer: so it must live until then.
typedef struct PackStream {
    Codec codec;
    int level;
    void (*began)(struct PackStream *stream); // may be NULL
    void (*write)(struct PackStream *stream, Bytes packed);
    void (*ended)(struct PackStream *stream); // may be NULL

    uint64_t size; // of the content behind what was written
    uint32_t crc;  // the same, for deflate and gzip
} PackStream;

typedef struct Packer Packer;

Packer *packer_start(Workers *workers);
// A stream must be ended before the next one gets any bytes.
void packer_add(Packer *packer, PackStream *stream, Bytes content);
void packer_end(Packer *packer, PackStream *stream);
// Returns when every hook of the ended streams has been called.
void packer_drain(Packer *packer);
// Calls no more hooks.
void packer_free(Packer *packer);

// The memory that each thread adds.
uint64_t packer_thread_memory(Codec codec, int level);
