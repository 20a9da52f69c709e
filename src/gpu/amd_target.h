// AMD's target ids, such as gfx90a:xnack+, and lists of them.
#pragma once

#include "base/error.h"
#include "gpu/amd_rules.h"

typedef VEC(AmdTarget) AmdTargets;

bool amd_processor_is_generic(const char *name);
// From the kernel's gfx_target_version: 90010 is "gfx90a".
const char *amd_processor_from_version(Arena *arena, unsigned version);

// "gfx90a", "GFX90A:xnack+", "gfx11-generic". The error is a usage error without a position.
bool amd_target_parse(Arena *arena, const char *text, AmdTarget *target, Error *error);
// From the e_flags of a code object of version 4 or later. False if the processor isn't known.
bool amd_target_from_elf(unsigned flags, AmdTarget *target);
// As clang writes it: "gfx90a:sramecc+:xnack-".
const char *amd_target_text(Arena *arena, AmdTarget target);
// Orders by generation, then by features; generic targets come last.
int amd_target_compare(AmdTarget a, AmdTarget b);
// Keeps the list sorted and free of repeats.
void amd_targets_add(Arena *arena, AmdTargets *targets, AmdTarget target);

// See amd_codes_cover.
bool amd_targets_cover(AmdTargets codes, AmdTarget gpu);
