// The folders of CUDA, ROCm and compilers that don't belong to the system, as roots. Then machines
// that keep one toolkit in different places share results. docs/soundness.md has the argument.
#pragma once

#include "store/facts.h"

// Makes a root of the CUDA or ROCm installation that `path` lies in, unless a root covers it.
void toolkit_roots_add(Files *files, Roots *roots, const char *path);
// The same for a compiler, which may also be a gcc or clang with a folder of its own.
void toolkit_roots_add_compiler(Files *files, Roots *roots, const char *compiler);

// A tool or configuration file that spells a toolkit's folder would use that folder wherever the
// toolkit is. If this one does, the result is pinned there.
void toolkit_roots_pin_if_named(Arena *arena, Facts *facts, const Roots *roots, const char *path);
// Pins each toolkit that doesn't hold `path`, which may be NULL.
void toolkit_roots_pin_others(Arena *arena, Facts *facts, const Roots *roots, const char *path);
