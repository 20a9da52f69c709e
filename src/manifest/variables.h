// ${variant} and its like in values.
#pragma once

#include "manifest/manifest.h"

// Replaces each variable in the word by its value for the variant. `$${` gives `${`.
bool variables_expand(Arena *arena, const Manifest *manifest, const Variant *variant, Word *word,
                      Error *error);
