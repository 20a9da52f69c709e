// Sets of CPU features: what a name in `cpu:` needs, and what this processor and its OS allow.
#pragma once

#include "select/pool.h"

#include <stdint.h>

// A bit for each feature of one platform's processors. Those that all of them have get none.
typedef uint64_t FeatureSet;

// Adds all that a compiler may use once `name` is switched on. False for an unknown name.
bool processor_add(const char *platform, const char *name, FeatureSet *set);
FeatureSet processor_probe(void);
// The fewest names that add up to the set: "x86-64-v3,aesni".
const char *processor_describe(Pool *pool, const char *platform, FeatureSet set);
