// The instruction sets that a variant's `cpu:` can name, and the compiler flags for them.
#pragma once

#include "base/str.h"

typedef struct CpuFeature {
    const char *name;    // "avx2", "x86-64-v3", "dotprod"
    const char *cpu;     // "amd64" or "arm64"
    const char *flags;   // gcc's and clang's spelling; use cpu_feature_flags
    const char *aliases; // other spellings, separated by spaces
} CpuFeature;

typedef VEC(const CpuFeature *) CpuFeatures;

// Ignores letter case, and the difference between '.', '_', '-' and nothing. NULL when unknown.
const CpuFeature *cpu_feature_find(const char *word);
// Every name, then NULL.
const char *const *cpu_feature_names(Arena *arena);
// Flags for gcc or clang, the same whatever the order of `features`, which are all for one CPU.
StrList cpu_feature_flags(Arena *arena, CpuFeatures features);
