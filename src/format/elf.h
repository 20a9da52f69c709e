// 64-bit little-endian ELF files: objects, libraries, programs and cubins.
// Everything is checked against the file's size. Results point into the file's bytes.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

enum {
    ELF_TYPE_OBJECT = 1,
    ELF_TYPE_PROGRAM = 2
};

enum {
    ELF_MACHINE_PPC64 = 21,
    ELF_MACHINE_X86_64 = 62,
    ELF_MACHINE_ARM64 = 183,
    ELF_MACHINE_CUDA = 190,
    ELF_MACHINE_AMDGPU = 224
};

enum {
    ELF_SECTION_DATA = 1,
    ELF_SECTION_SYMBOLS = 2,
    ELF_SECTION_STRINGS = 3,
    ELF_SECTION_RELA = 4,
    ELF_SECTION_ZEROS = 8,
    ELF_SECTION_REL = 9,
    ELF_SECTION_DYNAMIC_SYMBOLS = 11,
    ELF_SECTION_GROUP = 17,
    ELF_SECTION_SYMBOL_INDEXES = 18,
};

enum {
    ELF_FLAG_CODE = 0x4,
    ELF_FLAG_STRINGS = 0x20,
    ELF_FLAG_INFO_IS_SECTION = 0x40
};

enum {
    ELF_SYMBOL_FUNCTION = 2,
    ELF_SYMBOL_SECTION = 3,
    ELF_SYMBOL_FILE = 4
};

typedef struct ElfSection {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, alignment, entry_size;
    uint64_t size;
    Bytes content; // empty for a section that takes no room in the file
} ElfSection;

typedef struct Elf {
    uint8_t os_abi, abi_version;
    uint16_t type, machine;
    uint32_t flags;
    ElfSection *sections;
    size_t section_count;
} Elf;

typedef struct ElfSymbol {
    const char *name;
    uint8_t type, binding, other;
    uint32_t section; // below `section_count`; 0 if the symbol is in none
    uint16_t special; // the reserved index of an absolute or common symbol, or 0
    uint64_t value, size;
} ElfSymbol;

typedef struct ElfRelocation {
    uint64_t offset;
    uint32_t type;
    uint32_t symbol; // not checked: an index into the table that the section links to
    int64_t addend;
} ElfRelocation;

typedef VEC(ElfSymbol) ElfSymbols;
typedef VEC(ElfRelocation) ElfRelocations;

bool elf_has_magic(Bytes file);
bool elf_read(Arena *arena, Bytes file, Elf *elf, Error *error);
// The first of that name, or NULL.
const ElfSection *elf_find_section(const Elf *elf, const char *name);
bool elf_read_symbols(Arena *arena, const Elf *elf, const ElfSection *table, ElfSymbols *symbols,
                      Error *error);
bool elf_read_relocations(Arena *arena, const ElfSection *table, ElfRelocations *relocations,
                          Error *error);
