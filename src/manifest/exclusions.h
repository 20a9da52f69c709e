// A target's `exclude:` patterns. Plain paths and names are looked up, so a long list of them costs
// each source no more than a short one.
#pragma once

#include "base/map.h"

typedef struct Exclusion {
    const char *pattern;
    size_t number; // of the entry that it comes from
} Exclusion;

// Zeroed, it excludes nothing.
typedef struct Exclusions {
    Map paths, names; // each to its latest Exclusion
    VEC(Exclusion) others;
} Exclusions;

// `pattern` is as for glob_covers. Numbers must not fall.
void exclusions_add(Arena *arena, Exclusions *exclusions, const char *pattern, size_t number);
// Whether one with a number of at least `first` covers the path.
bool exclusions_cover(const Exclusions *exclusions, size_t first, const char *path);
