// The two forms in which `archway inspect` prints.
#pragma once

#include "inspect/report.h"

void inspect_write_text(Arena *arena, const Report *report, bool verbose, Buffer *out);
void inspect_write_json(Arena *arena, const Report *report, Buffer *out);

// Worst first: how a GPU's coverage is told.
typedef enum Standing {
    STANDING_NO,
    STANDING_PARTLY,
    STANDING_OLD_DRIVER,
    STANDING_UNPROMISED,
    STANDING_JIT,
    STANDING_NATIVE
} Standing;

Standing standing_of(const Coverage *coverage);
// "library", "device code"
const char *inspected_kind(const InspectedFile *file);
