// Words that stand for several architectures: all, all-major, native, and PyTorch's families.
#pragma once

#include "gpu/arch_list.h"

// `name` is in lower case.
bool arch_set_find(const char *name, ArchSet *set);
// The name that `word` is most likely a misspelling of, or NULL.
const char *arch_set_closest(Arena *arena, const char *word);
// Adds the set's members. Those of a family that the toolkit lacks are left out, unless it lacks
// them all: then the first stays, so that the check of the list names it.
bool arch_set_expand(Arena *arena, ArchSet set, const CudaSupport *toolkit, ArchList *list,
                     Error *error);
