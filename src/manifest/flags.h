// Mistakes in flags that would otherwise give a wrong or puzzling build.
#pragma once

#include "document/document.h"
#include "manifest/manifest.h"

// `for_device` is for those under `cuda:`; the others reach the host compiler.
bool flag_check(Word flag, bool for_device, Error *error);
// Finds a flag that YAML cut at its comma, as it does in [-Wl,-z,now].
bool flags_check_commas(const Node *list, Error *error);
