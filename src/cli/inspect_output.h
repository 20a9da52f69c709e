// The two forms in which `archway inspect` prints.
#pragma once

#include "inspect/report.h"

void inspect_write_text(Arena *arena, const Report *report, bool verbose, Buffer *out);
void inspect_write_json(Arena *arena, const Report *report, Buffer *out);

// "library", "device code"
const char *inspected_kind(const InspectedFile *file);
