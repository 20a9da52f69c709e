// Windows programs and DLLs, and the COFF objects that they are linked from.
// Everything is checked against the file's size. Results point into the file's bytes.
#pragma once

#include "format/binary.h"

typedef struct PeSection {
    const char *name; // in a linked file, usually cut to 8 characters
    uint32_t address; // from the image's base
    Bytes content;
} PeSection;

typedef struct Pe {
    uint16_t machine, characteristics;
    bool linked;
    uint64_t base;     // the address that the file's pointers assume
    Bytes directories; // pairs of address and size
    PeSection *sections;
    size_t section_count;
} Pe;

bool pe_has_magic(Bytes file);
bool pe_read(Arena *arena, Bytes file, Pe *pe, Error *error);
bool pe_read_facts(Arena *arena, const Pe *pe, BinaryFacts *facts, Error *error);
