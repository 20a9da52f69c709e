// nvcc's module id, which makes the private names of a translation unit unique.
// It reads _<8 hex>_<length>_<file name>_<tail>, and can differ between two runs.
#pragma once

#include "base/buffer.h"

// Adds the ids that names in `text` hold.
void module_ids_find(Arena *arena, Bytes text, StrList *ids);
bool module_ids_occur(StrList ids, Bytes text);
// Appends `text` with one fixed word for each id, and without the lengths that count an id.
void module_ids_erase(StrList ids, Bytes text, Buffer *out);
