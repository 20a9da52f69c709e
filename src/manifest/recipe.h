// The keys of the kinds that start another program: command, cmake and wheel.
#pragma once

#include "manifest/rules.h"

// Whether a nested target's own rule with this field goes into its recipe.
bool recipe_takes(Field field);
// Reads one such key, as rules like `model`.
bool recipe_read(Loader *loader, const Node *node, const char *key, Rule model, Rules *rules);
// Fills in the target's recipe from its own rules.
bool recipe_merge(Loader *loader, const Variant *variant, Rules own, Target *target);
