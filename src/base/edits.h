// Changes to a file, kept apart from its bytes, so that a large one can be cloned or streamed.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef struct Edit {
    uint64_t offset; // past the end, the file grows, with zeros in any gap
    Bytes bytes;
} Edit;

// Applied in order: where two overlap, the later one wins.
typedef VEC(Edit) Edits;

// The size of a file of `size` bytes, once edited.
uint64_t edits_size(Edits edits, uint64_t size);
// Fills `piece` with the edited file's bytes from `offset` on.
void edits_read(Edits edits, Bytes original, uint64_t offset, char *piece, size_t size);
// Whether `candidate` is the edited file.
bool edits_match(Edits edits, Bytes original, Bytes candidate);
