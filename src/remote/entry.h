// What a cache server holds under a key: the few newest results, and the blobs of their outputs.
// docs/formats.md describes the format.
#pragma once

#include "format/wire.h"

enum {
    ENTRY_RESULTS = 8,
    ENTRY_LIMIT = 3 << 20 // bytes; a gRPC message may have 4 MB
};

// An output travels as its file in the local cache, which is compressed.
typedef struct EntryBlob {
    Digest content; // of the output itself
    Digest file;    // its name on the server
    uint64_t size;  // of the file
} EntryBlob;

typedef struct EntryResult {
    Digest facts; // of its facts alone: a newer result with the same ones replaces it
    Bytes record; // from store_export
    VEC(EntryBlob) blobs;
} EntryResult;

typedef struct Entry {
    Digest list;              // names the keys of the build that wrote it last, to read ahead by
    VEC(EntryResult) results; // newest first
} Entry;

// Leaves out the results that don't fit.
void entry_write(Buffer *out, const Entry *entry);
// The entry points into `bytes`.
bool entry_read(Arena *arena, Bytes bytes, Entry *entry);

void entry_write_result(Buffer *out, const EntryResult *result);
EntryResult entry_read_result(Arena *arena, WireReader *reader);
