// AMD's GPU processors, and which code runs on which. Pure functions that need only libc.
#pragma once

#include <stdbool.h>
#include <stddef.h>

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
// Whether it is the GPU of a CPU, as in laptops.
bool amd_processor_is_integrated(const char *name);
// Oldest first, generic targets last.
const AmdProcessor *amd_processors(size_t *count);

// Whether `code` loads on `gpu`. A mode that `gpu` leaves open may be either, so code that states
// it doesn't count.
bool amd_target_runs_on(AmdTarget code, AmdTarget gpu);
// Whether some of `codes` loads on `gpu`, whichever way its open modes are set.
bool amd_codes_cover(const AmdTarget *codes, size_t count, AmdTarget gpu);
