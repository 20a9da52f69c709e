// AMD GPU processors, target ids such as gfx90a:xnack+, and which code runs on which GPU.
#pragma once

#include "base/error.h"

// A feature's setting, numbered as in a code object's e_flags. Code that is AMD_ANY runs in both.
typedef enum AmdMode {
    AMD_ANY = 1,
    AMD_OFF,
    AMD_ON
} AmdMode;

typedef struct AmdTarget {
    const char *processor; // in lower case: "gfx90a", "gfx11-generic"
    AmdMode sramecc, xnack;
} AmdTarget;

typedef VEC(AmdTarget) AmdTargets;

typedef struct AmdProcessor {
    const char *name;
    unsigned elf_code;    // the low byte of e_flags
    bool sramecc, xnack;  // whether it has the feature
    const char *generic;  // the generic target whose code it runs too, or NULL
    const char *products; // for people: "MI210, MI250", or NULL
} AmdProcessor;

// The table is advice: a processor that it lacks may be newer than this program. All give NULL
// then.
const AmdProcessor *amd_processor_find(const char *name);
const AmdProcessor *amd_processor_by_code(unsigned elf_code);
// Oldest first, generic targets last.
const AmdProcessor *amd_processors(size_t *count);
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

// Whether `code` loads on `gpu`. A mode that `gpu` leaves open may be either, so code that states
// it doesn't count.
bool amd_target_runs_on(AmdTarget code, AmdTarget gpu);
// Whether some of `codes` loads on `gpu`, whichever way its open modes are set.
bool amd_targets_cover(AmdTargets codes, AmdTarget gpu);
