#include "format/pe.h"

#include "format/endian.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_IMPORTS = 4096,
    LONGEST_DLL_NAME = 1024
};
enum {
    DOS_HEADER_SIZE = 64,
    HEADER_SIZE = 20,
    BIG_OBJECT_HEADER_SIZE = 56,
    SECTION_SIZE = 40,
    NAME_SIZE = 8
};
enum {
    MACHINE_X86 = 0x14c,
    MACHINE_AMD64 = 0x8664,
    MACHINE_ARM64 = 0xaa64,
    IS_DLL = 0x2000,
    MAGIC_64_BIT = 0x20b
};
enum {
    DIRECTORY_EXPORTS = 0,
    DIRECTORY_IMPORTS = 1,
    DIRECTORY_DELAYED_IMPORTS = 13
};

// Where the tables are. Plain and big objects and linked files each say so differently.
typedef struct Layout {
    uint64_t sections, section_count, strings;
} Layout;

static bool is_known_machine(uint16_t machine)
{
    return machine == MACHINE_AMD64 || machine == MACHINE_ARM64;
}

static bool is_big_object(Bytes file)
{
    return file.size >= BIG_OBJECT_HEADER_SIZE && endian_u32(file.data) == 0xffff0000 &&
           is_known_machine(endian_u16(file.data + 6)) && endian_u32(file.data + 12) == 0xd1baa1c7;
}

// An object has no magic number, so this also looks for the dot of its first section's name.
static bool is_object(Bytes file)
{
    return file.size > HEADER_SIZE && is_known_machine(endian_u16(file.data)) &&
           endian_u16(file.data + 16) == 0 && file.data[HEADER_SIZE] == '.';
}

// `file` may be only the start of one, so a signature that lies beyond it isn't held against it.
static bool is_linked(Bytes file)
{
    if (file.size < DOS_HEADER_SIZE || memcmp(file.data, "MZ", 2) != 0)
        return false;
    Bytes signature;
    uint32_t at = endian_u32(file.data + 60);
    return bytes_range(file, at, 4, &signature) ? memcmp(signature.data, "PE\0", 4) == 0
                                                : at < 0x10000;
}

bool pe_has_magic(Bytes file)
{
    return is_linked(file) || is_object(file) || is_big_object(file);
}

static bool read_optional_header(Bytes header, Pe *pe)
{
    if (header.size < 2)
        return false;
    bool wide = endian_u16(header.data) == MAGIC_64_BIT;
    size_t fixed = wide ? 112 : 96;
    if (header.size < fixed)
        return false;
    pe->base = wide ? endian_u64(header.data + 24) : endian_u32(header.data + 28);
    uint64_t count = endian_u32(header.data + fixed - 4);
    return bytes_range(header, fixed, count * 8, &pe->directories);
}

static bool read_headers(Bytes file, Pe *pe, Layout *layout)
{
    if (is_big_object(file)) {
        pe->machine = endian_u16(file.data + 6);
        *layout = (Layout){BIG_OBJECT_HEADER_SIZE, endian_u32(file.data + 44),
                           endian_u32(file.data + 48) + 20ULL * endian_u32(file.data + 52)};
        return true;
    }
    uint64_t start = pe->linked ? endian_u32(file.data + 60) + 4ULL : 0;
    Bytes header, optional;
    if (!bytes_range(file, start, HEADER_SIZE, &header) ||
        !bytes_range(file, start + HEADER_SIZE, endian_u16(header.data + 16), &optional))
        return false;
    pe->machine = endian_u16(header.data);
    pe->characteristics = endian_u16(header.data + 18);
    *layout = (Layout){start + HEADER_SIZE + optional.size, endian_u16(header.data + 2),
                       endian_u32(header.data + 8) + 18ULL * endian_u32(header.data + 12)};
    return !pe->linked || read_optional_header(optional, pe);
}

static bool read_section(Arena *arena, Bytes file, const Pe *pe, uint64_t strings,
                         const char *header, PeSection *section)
{
    section->name = str_slice(arena, header, strnlen(header, NAME_SIZE));
    if (section->name[0] == '/' && strings) {
        const char *name = bytes_string(file, strings + strtoul(section->name + 1, NULL, 10));
        section->name = name ? name : section->name;
    }
    section->address = endian_u32(header + 12);
    section->content = bytes_of("");
    uint32_t used = endian_u32(header + 8), size = endian_u32(header + 16);
    uint32_t offset = endian_u32(header + 20);
    if (offset && size && !bytes_range(file, offset, size, &section->content))
        return false;
    if (pe->linked && used && used < section->content.size)
        section->content.size = used;
    return true;
}

bool pe_read(Arena *arena, Bytes file, Pe *pe, Error *error)
{
    if (!pe_has_magic(file))
        return error_set(error, "not a PE file");
    *pe = (Pe){.linked = is_linked(file)};
    Layout layout;
    Bytes table;
    if (!read_headers(file, pe, &layout) ||
        !bytes_range(file, layout.sections, layout.section_count * SECTION_SIZE, &table))
        return error_set(error, "the PE headers are damaged or cut short");
    pe->section_count = layout.section_count;
    pe->sections = ARENA_ARRAY(arena, PeSection, pe->section_count);
    for (size_t i = 0; i < pe->section_count; i++)
        if (!read_section(arena, file, pe, layout.strings, table.data + i * SECTION_SIZE,
                          &pe->sections[i]))
            return error_set(error, "PE section %zu lies outside the file", i);
    return true;
}

// From the address to the end of its section. Empty if it is in none.
static Bytes bytes_at(const Pe *pe, uint32_t address)
{
    for (size_t i = 0; i < pe->section_count; i++) {
        Bytes content = pe->sections[i].content;
        uint32_t offset = address - pe->sections[i].address;
        if (offset < content.size)
            return (Bytes){content.data + offset, content.size - offset};
    }
    return bytes_of("");
}

static uint32_t directory_address(const Pe *pe, size_t number)
{
    return number < pe->directories.size / 8 ? endian_u32(pe->directories.data + number * 8) : 0;
}

// Records that each hold the address of a DLL's name, up to one where that is zero.
static bool read_imports(Arena *arena, const Pe *pe, size_t directory, size_t record_size,
                         size_t name_field, StrList *names)
{
    uint32_t address = directory_address(pe, directory);
    Bytes table = bytes_at(pe, address), record;
    for (size_t at = 0; address; at += record_size) {
        if (!bytes_range(table, at, record_size, &record))
            return false;
        uint32_t name_address = endian_u32(record.data + name_field);
        if (!name_address)
            break;
        const char *name = bytes_string(bytes_at(pe, name_address), 0);
        if (!name || strlen(name) > LONGEST_DLL_NAME || at / record_size >= MOST_IMPORTS)
            return false;
        strlist_push_unique(arena, names, str_copy(arena, name));
    }
    return true;
}

bool pe_read_facts(Arena *arena, const Pe *pe, BinaryFacts *facts, Error *error)
{
    *facts = (BinaryFacts){
        .format = BINARY_PE,
        .kind = !pe->linked                    ? BINARY_OBJECT
                : pe->characteristics & IS_DLL ? BINARY_LIBRARY
                                               : BINARY_PROGRAM,
        .cpu = pe->machine == MACHINE_AMD64   ? "amd64"
               : pe->machine == MACHINE_ARM64 ? "arm64"
               : pe->machine == MACHINE_X86   ? "x86"
                                              : str_format(arena, "machine-%u", pe->machine),
    };
    uint32_t address = directory_address(pe, DIRECTORY_EXPORTS);
    Bytes exports = bytes_at(pe, address);
    if (address && exports.size >= 16 && facts->kind == BINARY_LIBRARY) {
        const char *name = bytes_string(bytes_at(pe, endian_u32(exports.data + 12)), 0);
        facts->soname = name ? str_copy(arena, name) : NULL;
    }
    return (read_imports(arena, pe, DIRECTORY_IMPORTS, 20, 12, &facts->needed) &&
            read_imports(arena, pe, DIRECTORY_DELAYED_IMPORTS, 32, 4, &facts->delayed)) ||
           error_set(error, "the PE import table is damaged");
}
