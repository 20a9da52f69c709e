#include "format/checksum.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0xd6e8feb86659fd93U;
    return hash ^ (hash >> 29);
}

uint64_t checksum_of(Bytes bytes, uint64_t seed)
{
    uint64_t hash = mix(~seed, bytes.size);
    uint64_t word = 0;
    size_t at = 0;
    for (; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; at < bytes.size; at++)
        word = word << 8 | (unsigned char)bytes.data[at];
    return mix(mix(hash, word), 0);
}

void checksum_seal(Buffer *buffer)
{
    uint64_t sum = checksum_of(buffer_bytes(buffer), 0);
    buffer_add(buffer, &sum, sizeof sum);
}

bool checksum_unseal(Bytes *bytes)
{
    uint64_t sum = 0;
    if (bytes->size < sizeof sum)
        return false;
    bytes->size -= sizeof sum;
    memcpy(&sum, bytes->data + bytes->size, sizeof sum);
    return sum == checksum_of(*bytes, 0);
}
