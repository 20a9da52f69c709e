// An ELF file as the loader sees it: through its program headers and its dynamic table.
#pragma once

#include "format/binary.h"
#include "format/elf.h"

enum {
    ELF_SEGMENT_LOAD = 1,
    ELF_SEGMENT_DYNAMIC = 2,
    ELF_SEGMENT_INTERPRETER = 3,
    ELF_SEGMENT_STACK = 0x6474e551
};

typedef struct ElfSegment {
    uint32_t type, flags;
    uint64_t offset, address, alignment;
    Bytes content;
} ElfSegment;

typedef VEC(ElfSegment) ElfSegments;

bool elf_read_segments(Arena *arena, Bytes file, ElfSegments *segments, Error *error);
// `elf` is what elf_read gave for `file`.
bool elf_read_facts(Arena *arena, Bytes file, const Elf *elf, BinaryFacts *facts, Error *error);
// The names that it leaves for other libraries to define. They point into the file.
bool elf_read_imports(Arena *arena, Bytes file, const Elf *elf, StrList *names, Error *error);
