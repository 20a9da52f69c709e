// A JSON Schema of the manifest, for editors. Where each key may stand comes from the parser's
// own table, and what it takes from schema_keys.h.
#pragma once

#include "base/arena.h"

#include <jansson.h>

json_t *schema_new(Arena *arena);
