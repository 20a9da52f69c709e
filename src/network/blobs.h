// Single calls that carry blobs to and from a server's content-addressed store.
#pragma once

#include "network/capabilities.h"

typedef struct Blob {
    BlobName name;
    Bytes content;
} Blob;

// What a blob adds to a batch.
uint64_t blobs_batch_size(BlobName name);
// Together they mustn't exceed the server's `batch_size`.
void blobs_send_batch(GrpcCall *call, GrpcChannel *channel, const Blob *blobs, size_t count);
// From that call's `done`. False, with the reason in its status, if any wasn't stored.
bool blobs_batch_stored(GrpcCall *call);

// One of any size, through ByteStream.
void blobs_send_stream(GrpcCall *call, GrpcChannel *channel, Blob blob, bool compressed);
bool blobs_stream_stored(GrpcCall *call, BlobName name, bool compressed);

typedef struct BlobReader {
    GrpcCall call; // its `moved` and `stall_seconds` are the caller's to set
    void (*done)(void *context);
    void *context;
    Buffer content; // what `name` says, unless the call's status isn't OK; the caller frees it
    BlobName name;
    bool compressed;
} BlobReader;

// Other content than the name says gives GRPC_DATA_LOSS.
void blobs_read(BlobReader *reader, GrpcChannel *channel, BlobName name, bool compressed);
