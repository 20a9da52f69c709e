#include "format/elf.h"

#include "format/endian.h"

#include <string.h>

enum {
    HEADER_SIZE = 64,
    SECTION_SIZE = 64,
    SYMBOL_SIZE = 24,
    REL_SIZE = 16,
    RELA_SIZE = 24
};
enum {
    FIRST_RESERVED_INDEX = 0xff00,
    INDEX_IS_ELSEWHERE = 0xffff
};

bool elf_has_magic(Bytes file)
{
    return file.size >= 4 && memcmp(file.data, "\177ELF", 4) == 0;
}

// Relocatable cubins give memory without content types of their own: global, local, shared and
// reserved shared.
static bool takes_no_room(const Elf *elf, uint32_t type)
{
    if (type == 0 || type == ELF_SECTION_ZEROS)
        return true;
    return elf->machine == ELF_MACHINE_CUDA &&
           (type == 0x70000007 || type == 0x70000009 || type == 0x7000000a || type == 0x70000015);
}

static bool read_section(const Elf *elf, Bytes file, const char *header, ElfSection *section)
{
    *section = (ElfSection){
        .type = endian_u32(header + 4),
        .flags = endian_u64(header + 8),
        .address = endian_u64(header + 16),
        .size = endian_u64(header + 32),
        .link = endian_u32(header + 40),
        .info = endian_u32(header + 44),
        .alignment = endian_u64(header + 48),
        .entry_size = endian_u64(header + 56),
        .content = bytes_of(""),
    };
    return takes_no_room(elf, section->type) ||
           bytes_range(file, endian_u64(header + 24), section->size, &section->content);
}

static bool read_sections(Arena *arena, Bytes file, Elf *elf, Error *error)
{
    uint64_t start = endian_u64(file.data + 40);
    uint64_t count = endian_u16(file.data + 60);
    uint32_t names = endian_u16(file.data + 62);
    Bytes table;
    if (start == 0)
        return true;
    if (endian_u16(file.data + 58) != SECTION_SIZE ||
        !bytes_range(file, start, SECTION_SIZE, &table))
        return error_set(error, "the ELF section table is damaged or missing");
    // Numbers too large for the file's header are kept in the first section's.
    if (count == 0)
        count = endian_u64(table.data + 32);
    if (names == INDEX_IS_ELSEWHERE)
        names = endian_u32(table.data + 40);
    if (count > file.size / SECTION_SIZE || names >= count ||
        !bytes_range(file, start, count * SECTION_SIZE, &table))
        return error_set(error, "the ELF section table is damaged or cut short");

    elf->sections = ARENA_ARRAY(arena, ElfSection, count);
    elf->section_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_section(elf, file, table.data + i * SECTION_SIZE, &elf->sections[i]))
            return error_set(error, "ELF section %zu lies outside the file", i);
    for (size_t i = 0; i < count; i++) {
        uint32_t offset = endian_u32(table.data + i * SECTION_SIZE);
        elf->sections[i].name = names ? bytes_string(elf->sections[names].content, offset) : "";
        if (!elf->sections[i].name)
            return error_set(error, "ELF section %zu has a damaged name", i);
    }
    return true;
}

bool elf_read(Arena *arena, Bytes file, Elf *elf, Error *error)
{
    if (!elf_has_magic(file))
        return error_set(error, "not an ELF file");
    if (file.size < HEADER_SIZE)
        return error_set(error, "the ELF header is cut short");
    if (file.data[4] != 2 || file.data[5] != 1)
        return error_set(error, "not a 64-bit little-endian ELF file");
    *elf = (Elf){
        .os_abi = (uint8_t)file.data[7],
        .abi_version = (uint8_t)file.data[8],
        .type = endian_u16(file.data + 16),
        .machine = endian_u16(file.data + 18),
        .flags = endian_u32(file.data + 48),
    };
    return read_sections(arena, file, elf, error);
}

const ElfSection *elf_find_section(const Elf *elf, const char *name)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (str_equal(elf->sections[i].name, name))
            return &elf->sections[i];
    return NULL;
}

// The section numbers of symbols, where they don't fit in 16 bits.
static Bytes find_wide_indexes(const Elf *elf, const ElfSection *table)
{
    for (size_t i = 0; i < elf->section_count; i++) {
        const ElfSection *section = &elf->sections[i];
        if (section->type == ELF_SECTION_SYMBOL_INDEXES && section->link == table - elf->sections)
            return section->content;
    }
    return bytes_of("");
}

bool elf_read_symbols(Arena *arena, const Elf *elf, const ElfSection *table, ElfSymbols *symbols,
                      Error *error)
{
    if (table->content.size % SYMBOL_SIZE != 0 || table->link >= elf->section_count)
        return error_set(error, "the symbol table %s is damaged", table->name);
    Bytes wide_indexes = find_wide_indexes(elf, table);
    for (size_t i = 0; i < table->content.size / SYMBOL_SIZE; i++) {
        const char *entry = table->content.data + i * SYMBOL_SIZE;
        ElfSymbol symbol = {
            .name = bytes_string(elf->sections[table->link].content, endian_u32(entry)),
            .type = (uint8_t)entry[4] & 0xf,
            .binding = (uint8_t)entry[4] >> 4,
            .other = (uint8_t)entry[5],
            .value = endian_u64(entry + 8),
            .size = endian_u64(entry + 16),
        };
        uint16_t index = endian_u16(entry + 6);
        if (index == INDEX_IS_ELSEWHERE && i < wide_indexes.size / 4)
            symbol.section = endian_u32(wide_indexes.data + i * 4);
        else if (index >= FIRST_RESERVED_INDEX)
            symbol.special = index;
        else
            symbol.section = index;
        if (!symbol.name || symbol.section >= elf->section_count)
            return error_set(error, "symbol %zu of %s is damaged", i, table->name);
        VEC_PUSH(arena, symbols, symbol);
    }
    return true;
}

bool elf_read_relocations(Arena *arena, const ElfSection *table, ElfRelocations *relocations,
                          Error *error)
{
    size_t size = table->type == ELF_SECTION_REL ? REL_SIZE : RELA_SIZE;
    if (table->content.size % size != 0)
        return error_set(error, "the relocation table %s is damaged", table->name);
    for (size_t at = 0; at < table->content.size; at += size) {
        const char *entry = table->content.data + at;
        ElfRelocation relocation = {
            .offset = endian_u64(entry),
            .type = endian_u32(entry + 8),
            .symbol = endian_u32(entry + 12),
            .addend = size == RELA_SIZE ? (int64_t)endian_u64(entry + 16) : 0,
        };
        VEC_PUSH(arena, relocations, relocation);
    }
    return true;
}
