// Where targets land under dist/.
#pragma once

#include "manifest/rules.h"

// Sets the target's output from its `output:`, a path from the variant's folder.
bool output_place(Loader *loader, const Variant *variant, Word written, Target *target);
// Refuses two outputs at one path, and one inside another.
bool outputs_check(Loader *loader);
