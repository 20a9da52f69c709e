#pragma once

#include "format/binary.h"

// binary_read on a file. False if it can't be read, or is no binary.
bool binary_facts_of(Arena *arena, const char *path, BinaryFacts *facts);
