// The keys of a variant that say which machine it is for: `platform`, `jetpack` and `sysroot`.
#pragma once

#include "manifest/rules.h"

// The variant must have its back end. Also sets `skip_reason`.
bool machine_read(Loader *loader, const Node *map, Variant *variant);
// Narrows `cuda: any` to what the variant's JetPack runs, and refuses a toolkit that it can't.
bool machine_check_toolkit(Variant *variant, Error *error);
