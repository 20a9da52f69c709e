// A cache entry as an ActionResult, for servers that accept nothing else under a key. The blobs
// that it needs are its output files, so that the server keeps them as long as the entry.
#pragma once

#include "network/reapi.h"

// With no entry in it yet.
Reapi__ActionResult *action_result_of(Arena *arena, const BlobName *blobs, size_t count);
// The entry travels as the standard output.
void action_result_wrap(Buffer *out, Bytes entry, const BlobName *blobs, size_t count);
bool action_result_unwrap(Bytes message, Buffer *entry);
