// For elf_edit: gives a linked ELF file larger dynamic tables, in a new segment at its end.
#pragma once

#include "base/edits.h"
#include "base/error.h"
#include "format/elf_dynamic.h"

typedef struct ElfGrowth {
    // Set by the caller. A table of size 0 stays where it is.
    uint64_t strings_size, dynamic_size;
    // Where the tables are to be written.
    uint64_t strings_offset, strings_address, dynamic_offset;
    // The addresses that moved there too. The caller corrects the dynamic table's pointers.
    uint64_t moved_from, moved_to, moved_size;
} ElfGrowth;

// Adds the edits to the file's headers.
bool elf_grow(Arena *arena, Bytes file, const Elf *elf, ElfSegments segments, ElfGrowth *growth,
              Edits *edits, Error *error);
// An edit that writes a little-endian number of `size` bytes.
void elf_put_number(Arena *arena, Edits *edits, uint64_t offset, uint64_t value, size_t size);
