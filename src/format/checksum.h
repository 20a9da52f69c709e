// A fast 64-bit hash, for noticing torn or damaged files and for telling names apart.
// Nothing that decides what an output holds may rely on it: that is the digest's job.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

uint64_t checksum_of(Bytes bytes, uint64_t seed);
// Appends the checksum of the buffer's content.
void checksum_seal(Buffer *buffer);
// Takes it off again. False if it doesn't match.
bool checksum_unseal(Bytes *bytes);
