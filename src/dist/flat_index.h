// variants.idx: what choosing a variant needs to know, in a form that libarchway-select can read
// with libc alone. docs/formats.md describes it.
#pragma once

#include "dist/index.h"

const char *flat_index_text(Arena *arena, const DistIndex *index);
