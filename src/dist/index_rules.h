// A variant's `bundle:` in variants.json, in the shape that the manifest gives it.
#pragma once

#include "settings/bundle_rules.h"

#include <jansson.h>

// NULL if the rules change nothing.
json_t *index_rules_encode(const BundleRules *rules);
// `object` may be NULL. False if it is of another shape.
bool index_rules_decode(Arena *arena, json_t *object, BundleRules *rules);
// The same text for the same rules.
const char *index_rules_text(Arena *arena, const BundleRules *rules);
