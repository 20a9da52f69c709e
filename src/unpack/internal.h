// What the library's files share. Their names are visible to a program that links it statically.
#pragma once

#include "unpack/archway_unpack.h"

#include <stdbool.h>

// The EVP interface reads configuration files and loads providers.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

enum {
    UNPACK_LONGEST_NAME = 160, // of a project or variant; with a suffix it must fit in a file name
    UNPACK_LONGEST_PATH = 1024,
    UNPACK_ID_DIGITS = 32,
    UNPACK_PIECE_SIZE = 256 * 1024
};

typedef struct UnpackDigest {
    char hex[2 * SHA256_DIGEST_LENGTH + 1];
} UnpackDigest;

typedef struct UnpackFile {
    char *path; // "cpu/runner"
    uint64_t size;
    UnpackDigest digest;
    bool executable;
    char *full_path; // once it is unpacked
} UnpackFile;

struct ArchwayUnpacked {
    // The request. It lasts only for the call.
    ArchwayPayloadReader *reader;
    void *context;
    const char *origin;  // the folder of payloads, or words for where else they are
    const char *variant; // or NULL
    const char *in;      // or NULL
    bool verify;
    unsigned keep_days;

    char name[UNPACK_LONGEST_NAME + 1];
    char id[UNPACK_LONGEST_NAME + UNPACK_ID_DIGITS + 2]; // the variant, and a digest of its files
    UnpackFile *files;
    size_t count, written;
    uint64_t total_size;

    int status;
    char message[2048];
    char *folder;
    int guard; // `folder`, under a shared lock; or -1
};

// Sets the status and the message, and returns false. The format may have %m.
bool archway_unpack_fail(ArchwayUnpacked *job, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool archway_unpack_out_of_memory(ArchwayUnpacked *job);
// Whether it can be part of one file's name.
bool archway_unpack_is_name(const char *text);

// Fills in the files, the id and a missing name from payloads.json.
bool archway_unpack_read_index(ArchwayUnpacked *job);

// The count of bytes read from a payload, or -1 after a failure.
int64_t archway_unpack_read(ArchwayUnpacked *job, const char *name, uint64_t offset, void *buffer,
                            size_t size);
UnpackDigest archway_unpack_finish_digest(SHA256_CTX *hash);
// Writes the file's content to `output`, and checks it.
bool archway_unpack_inflate(ArchwayUnpacked *job, const UnpackFile *file, int output);
bool archway_unpack_has_content(const UnpackFile *file, int input);

// `home` is the open private folder. Both set the guard if they succeed.
bool archway_unpack_reuse(ArchwayUnpacked *job, int home);
bool archway_unpack_write(ArchwayUnpacked *job, int home);

// Finds the variant in one of the places, or else unpacks it in the first that works.
bool archway_unpack_settle(ArchwayUnpacked *job);
