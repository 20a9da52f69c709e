// The keys that say what ships with a variant, and where: `bundle` and `overlay`.
#pragma once

#include "manifest/rules.h"

bool shipping_read_bundle(Loader *loader, const Node *map, Rule rule, Rules *rules);
bool shipping_read_overlay(Loader *loader, const Node *node, Rule rule, Rules *rules);
// The variant must have its variables.
bool shipping_apply(Loader *loader, Rules rules, Variant *variant);
