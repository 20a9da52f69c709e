// The keys that a build's outputs are checked against: `glibc:` and `source_archs:`.
#pragma once

#include "manifest/rules.h"

// Both add rules like `rule`, for the value of their key.
bool promises_read_glibc(Loader *loader, const Node *node, Rule rule, Rules *rules);
bool promises_read_source_archs(Loader *loader, const Node *map, Rule rule, Rules *rules);
// Fills in the target's `glibc` and `source_archs` from rules that apply to it.
bool promises_apply(Loader *loader, const Variant *variant, Rules rules, Target *target);
// Whether the entry's pattern names this source, whose path is normalised.
bool source_archs_match(const SourceArchs *entry, const char *path);
