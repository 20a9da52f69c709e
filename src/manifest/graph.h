// Follows `needs:` to give each variant its targets in order.
#pragma once

#include "manifest/target.h"

// Checks the names in every `needs:` and `link:`, and maps each target's name to its entry.
bool graph_index(Loader *loader, TargetEntries entries, Map *names);
// `common` is the project's rules followed by the variant's.
bool graph_resolve(Loader *loader, TargetEntries entries, const Map *names, Rules common,
                   Variant *variant);
