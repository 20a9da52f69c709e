#include "format/digest.h"

// The EVP interface reads configuration files and loads providers, which takes longer than a hit.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <assert.h>
#include <string.h>

static_assert(sizeof(SHA256_CTX) <= sizeof(Hasher), "Hasher holds libcrypto's context");

static const char HEX_DIGITS[] = "0123456789abcdef";

void hasher_start(Hasher *hasher)
{
    SHA256_Init((SHA256_CTX *)hasher);
}

void hasher_add(Hasher *hasher, Bytes bytes)
{
    SHA256_Update((SHA256_CTX *)hasher, bytes.data, bytes.size);
}

Digest hasher_finish(Hasher *hasher)
{
    Digest digest;
    SHA256_Final(digest.bytes, (SHA256_CTX *)hasher);
    return digest;
}

Digest digest_of(Bytes bytes)
{
    Hasher hasher;
    hasher_start(&hasher);
    hasher_add(&hasher, bytes);
    return hasher_finish(&hasher);
}

bool digest_equal(Digest a, Digest b)
{
    return memcmp(a.bytes, b.bytes, DIGEST_SIZE) == 0;
}

Bytes digest_bytes(const Digest *digest)
{
    return (Bytes){(const char *)digest->bytes, DIGEST_SIZE};
}

DigestText digest_text(Digest digest)
{
    DigestText text = {{0}};
    for (size_t i = 0; i < DIGEST_SIZE; i++) {
        text.hex[2 * i] = HEX_DIGITS[digest.bytes[i] >> 4];
        text.hex[2 * i + 1] = HEX_DIGITS[digest.bytes[i] & 15];
    }
    return text;
}

bool digest_parse(const char *hex, Digest *digest)
{
    size_t length = strspn(hex, HEX_DIGITS);
    if (length != 2 * sizeof digest->bytes || hex[length])
        return false;
    for (size_t i = 0; i < DIGEST_SIZE; i++)
        digest->bytes[i] = (uint8_t)((strchr(HEX_DIGITS, hex[2 * i]) - HEX_DIGITS) * 16 +
                                     (strchr(HEX_DIGITS, hex[2 * i + 1]) - HEX_DIGITS));
    return true;
}
