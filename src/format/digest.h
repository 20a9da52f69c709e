// SHA-256, the one digest of Archway.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum {
    DIGEST_SIZE = 32
};

typedef struct Digest {
    uint8_t bytes[DIGEST_SIZE];
} Digest;

typedef struct DigestText {
    char hex[2 * DIGEST_SIZE + 1];
} DigestText;

typedef struct Hasher {
    uint64_t state[16]; // libcrypto's context
} Hasher;

void hasher_start(Hasher *hasher);
void hasher_add(Hasher *hasher, Bytes bytes);
Digest hasher_finish(Hasher *hasher);

Digest digest_of(Bytes bytes);
bool digest_equal(Digest a, Digest b);
Bytes digest_bytes(const Digest *digest);
DigestText digest_text(Digest digest);
bool digest_parse(const char *hex, Digest *digest);
