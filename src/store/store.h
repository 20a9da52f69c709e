// The cache: results by key, and their outputs by content. docs/formats.md describes it.
// Whatever is missing or damaged is a miss, and whatever can't be written is dropped.
#pragma once

#include "store/facts.h"

// Part of every path in the cache, so that releases with other formats can share one folder.
#define STORE_FORMAT "v1"

enum {
    STORE_BLOB_LIMIT = INT32_MAX
};

typedef struct StoredOutput {
    Digest digest;
    bool executable;
} StoredOutput;

typedef struct StoredResult {
    Facts facts;
    VEC(StoredOutput) outputs;
    Bytes output, messages; // portable text
    double seconds;         // CPU time it took to make
} StoredResult;

typedef struct Store {
    const char *folder; // the cache's folder and STORE_FORMAT
    int compression;
    int64_t grown;    // disk space added, less that freed
    uint64_t traffic; // compressed bytes read or written
    unsigned damaged; // files found damaged, and removed
    int write_error;  // errno of the last failed write, or 0
} Store;

Store store_open(Arena *arena, const char *cache, int compression);

// The newest result under `key` whose facts all hold.
bool store_find(Store *store, Arena *arena, Digest key, const Roots *roots, Files *files,
                StoredResult *result);
// Adds a result, and keeps the few newest others of that key.
bool store_put(Store *store, Digest key, const Roots *roots, const StoredResult *result);
// Removes the results and their outputs, which other keys may lead to as well.
void store_forget(Store *store, Digest key);

bool store_get_blob(Store *store, Digest digest, Buffer *content);
bool store_put_blob(Store *store, Digest digest, Bytes content);

// For other machines. A record is a result without this machine's stamps. Returns a digest of its
// facts.
Digest store_export(Buffer *record, Digest key, const Roots *roots, const StoredResult *result);
// Whether the record is one for this key, and its facts hold here by content.
bool store_import(Arena *arena, Bytes record, Digest key, const Roots *roots, Files *files,
                  StoredResult *result);
bool store_has_results(const Store *store, Digest key);
bool store_has_blob(const Store *store, Digest digest);
// A blob's file, which is compressed. The one to put has passed store_blob_is_sound.
bool store_get_blob_file(const Store *store, Digest digest, Buffer *file);
bool store_put_blob_file(Store *store, Digest digest, Bytes file);

// Full checks of one file's bytes, for `cache verify`.
bool store_blob_is_sound(Digest digest, Bytes file);
bool store_results_are_sound(Digest key, Bytes file);
// What a file of this size takes on disk.
int64_t store_disk_size(uint64_t size);
