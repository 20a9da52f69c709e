// Sections and symbols are listed, and referred to, by name, since names decide their order.
//
// Data that holds a module id is "elastic": the id's length moves all that follows it, and changes
// the padding. Such a section is cut into pieces at every place that something refers to, and a
// place in it is given as the number of its piece.
#include "inspect/listing.h"

#include "base/map.h"
#include "format/endian.h"
#include "format/fatbin.h"
#include "inspect/module_id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Cubins for sm_100 and later hold a second form of the code, with tables of its own.
enum {
    CUDA_SECOND_RELA = 0x70000082,
    CUDA_SECOND_SYMBOLS = 0x70000085
};
enum {
    X86_64_PC32 = 2,
    X86_64_PLT32 = 4
};

static const char PTX_TEXT_SECTION[] = ".nv_debug_ptx_txt";

typedef struct Section {
    const ElfSection *raw;
    const char *name; // unique in the file
    bool elastic;
    VEC(uint64_t) cuts; // sorted, if it is elastic
    ElfSymbols symbols;
    const char **symbol_names;
    ElfRelocations relocations;
} Section;

typedef struct Lister {
    Arena *arena;
    const Elf *elf;
    Listing *listing;
    StrList ids;
    Section *sections;
} Lister;

// The note on tools counts too: under -G it quotes their command lines, with temporary names.
static bool is_debug(const ElfSection *section)
{
    static const char *const prefixes[] = {".rela", ".rel", ".nv.merc"};
    const char *name = section->name;
    for (size_t i = 0; i < 2 * COUNT_OF(prefixes); i++) {
        const char *rest = str_after(name, prefixes[i % COUNT_OF(prefixes)]);
        name = rest ? rest : name;
    }
    return str_starts(name, ".debug_") || str_starts(name, ".zdebug_") ||
           str_starts(name, ".nv_debug_") || str_equal(name, ".note.nv.tkinfo");
}

static bool holds_symbols(const Lister *lister, const ElfSection *section)
{
    return section->type == ELF_SECTION_SYMBOLS ||
           (lister->elf->machine == ELF_MACHINE_CUDA && section->type == CUDA_SECOND_SYMBOLS);
}

static bool holds_relocations(const Lister *lister, const ElfSection *section)
{
    return section->type == ELF_SECTION_REL || section->type == ELF_SECTION_RELA ||
           (lister->elf->machine == ELF_MACHINE_CUDA && section->type == CUDA_SECOND_RELA);
}

// An index that is out of range gives the empty first section.
static Section *section_at(const Lister *lister, uint32_t index)
{
    return &lister->sections[index < lister->elf->section_count ? index : 0];
}

static const char *symbol_name(const Section *table, uint32_t index)
{
    return index < table->symbols.count ? table->symbol_names[index] : "?";
}

static const char *erased_name(const Lister *lister, const char *name)
{
    // gcc names a unit's constructor after its file when nothing else is at hand.
    if (strstr(name, ".cudafe1."))
        return "<temporary>";
    // Under -rdc a hash of the PTX follows.
    const char *ptx = strstr(name, PTX_TEXT_SECTION);
    if (ptx)
        return str_slice(lister->arena, name, (size_t)(ptx - name) + strlen(PTX_TEXT_SECTION));
    if (!module_ids_occur(lister->ids, bytes_of(name)))
        return name;
    Buffer erased = {0};
    module_ids_erase(lister->ids, bytes_of(name), &erased);
    return buffer_finish(&erased, lister->arena);
}

// Numbers the second and later uses of a name.
static const char *unique_name(Arena *arena, Map *seen, const char *name)
{
    size_t *uses = map_get(seen, name);
    if (uses)
        return str_format(arena, "%s#%zu", name, ++*uses);
    map_put(arena, seen, name, ARENA_NEW(arena, size_t));
    return name;
}

static void name_sections(Lister *lister)
{
    const Elf *elf = lister->elf;
    Map seen = {0};
    for (size_t i = 0; i < elf->section_count; i++)
        if (!fatbin_is_section(elf->sections[i].name) && !is_debug(&elf->sections[i]))
            module_ids_find(lister->arena, elf->sections[i].content, &lister->ids);
    for (size_t i = 0; i < elf->section_count; i++) {
        const ElfSection *raw = &elf->sections[i];
        lister->sections[i] = (Section){
            .raw = raw,
            .name = unique_name(lister->arena, &seen, erased_name(lister, raw->name)),
            .elastic = raw->type != ELF_SECTION_STRINGS && !fatbin_is_section(raw->name) &&
                       !is_debug(raw) && module_ids_occur(lister->ids, raw->content),
        };
    }
}

static void add_cut(const Lister *lister, Section *section, uint64_t offset)
{
    if (section->elastic && offset < section->raw->content.size)
        VEC_PUSH(lister->arena, &section->cuts, offset);
}

static bool read_symbols(Lister *lister, Section *table, Error *error)
{
    if (!elf_read_symbols(lister->arena, lister->elf, table->raw, &table->symbols, error))
        return false;
    Map seen = {0};
    table->symbol_names = ARENA_ARRAY(lister->arena, const char *, table->symbols.count);
    for (size_t i = 0; i < table->symbols.count; i++) {
        const ElfSymbol *symbol = &table->symbols.items[i];
        Section *home = section_at(lister, symbol->section);
        const char *name = symbol->type == ELF_SYMBOL_SECTION ? home->name
                           : symbol->type == ELF_SYMBOL_FILE  ? "<file>"
                                                              : erased_name(lister, symbol->name);
        table->symbol_names[i] = unique_name(lister->arena, &seen, name);
        add_cut(lister, home, symbol->value);
    }
    return true;
}

// The section and the place in it that a relocation means.
static Section *target_of(const Lister *lister, const Section *table,
                          const ElfRelocation *relocation, uint64_t *offset)
{
    const Section *symbols = section_at(lister, table->raw->link);
    *offset = 0;
    if (relocation->symbol >= symbols->symbols.count)
        return section_at(lister, 0);
    const ElfSymbol *symbol = &symbols->symbols.items[relocation->symbol];
    *offset = symbol->value + (uint64_t)relocation->addend;
    // An x86 instruction counts from the end of its four-byte field.
    if (lister->elf->machine == ELF_MACHINE_X86_64 &&
        section_at(lister, table->raw->info)->raw->flags & ELF_FLAG_CODE &&
        (relocation->type == X86_64_PC32 || relocation->type == X86_64_PLT32))
        *offset += 4;
    return section_at(lister, symbol->section);
}

static bool read_relocations(Lister *lister, Section *table, Error *error)
{
    if (!elf_read_relocations(lister->arena, table->raw, &table->relocations, error))
        return false;
    for (size_t i = 0; i < table->relocations.count; i++) {
        uint64_t offset;
        Section *target = target_of(lister, table, &table->relocations.items[i], &offset);
        add_cut(lister, target, offset);
        add_cut(lister, section_at(lister, table->raw->info), table->relocations.items[i].offset);
    }
    return true;
}

static int compare_offsets(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void finish_cuts(const Lister *lister, Section *section)
{
    Bytes content = section->raw->content;
    add_cut(lister, section, 0);
    if (section->raw->flags & ELF_FLAG_STRINGS)
        for (size_t at = 1; at < content.size; at++)
            if (content.data[at - 1] == '\0' && content.data[at] != '\0')
                add_cut(lister, section, at);
    uint64_t *cuts = section->cuts.items;
    qsort(cuts, section->cuts.count, sizeof(uint64_t), compare_offsets);
    size_t kept = 1;
    for (size_t i = 1; i < section->cuts.count; i++)
        if (cuts[i] != cuts[kept - 1])
            cuts[kept++] = cuts[i];
    section->cuts.count = kept;
}

static void add_place(Buffer *out, const Section *section, uint64_t offset)
{
    const uint64_t *cuts = section->cuts.items;
    const uint64_t *cut = section->elastic ? bsearch(&offset, cuts, section->cuts.count,
                                                     sizeof offset, compare_offsets)
                                           : NULL;
    if (cut)
        buffer_format(out, "piece %td", cut - cuts);
    else if (section->elastic && (int64_t)offset > 0)
        buffer_format(out, "end+%" PRIu64, offset - section->raw->content.size);
    else
        buffer_format(out, "%" PRId64, (int64_t)offset);
}

static void list_pieces(const Lister *lister, const Section *section, Buffer *out)
{
    Bytes content = section->raw->content;
    for (size_t i = 0; i < section->cuts.count; i++) {
        size_t start = section->cuts.items[i];
        size_t end = i + 1 < section->cuts.count ? section->cuts.items[i + 1] : content.size;
        while (end > start && content.data[end - 1] == '\0')
            end--;
        size_t before = out->size;
        module_ids_erase(lister->ids, (Bytes){content.data + start, end - start}, out);
        buffer_format(out, "|%zu|", out->size - before);
    }
}

// Under -rdc, nvcc lists the device names that the host uses, sorted with their ids.
static void list_host_references(const Lister *lister, const Section *section)
{
    Bytes content = section->raw->content;
    for (size_t at = 0; at < content.size;) {
        size_t length = strnlen(content.data + at, content.size - at);
        const char *name = erased_name(lister, str_slice(lister->arena, content.data + at, length));
        name = str_format(lister->arena, "%s in %s", name, section->name);
        listing_add(lister->arena, lister->listing, name, bytes_of(""), false);
        at += length + 1;
    }
}

static void list_symbols(const Lister *lister, const Section *table)
{
    for (size_t i = 0; i < table->symbols.count; i++) {
        const ElfSymbol *symbol = &table->symbols.items[i];
        const Section *home = section_at(lister, symbol->section);
        if (is_debug(home->raw))
            continue;
        Bytes value;
        bool elastic = fatbin_is_section(home->raw->name) ||
                       (home->elastic &&
                        bytes_range(home->raw->content, symbol->value, symbol->size, &value) &&
                        module_ids_occur(lister->ids, value));
        Buffer line = {0};
        buffer_format(&line, "size %" PRIu64 " type %u binding %u other %u in %s(%u) at ",
                      elastic ? 0 : symbol->size, symbol->type, symbol->binding, symbol->other,
                      home->name, symbol->special);
        add_place(&line, home, symbol->value);
        const char *name = str_concat(lister->arena, "symbol ", table->symbol_names[i]);
        listing_add_buffer(lister->arena, lister->listing, name, &line, true);
    }
}

static void list_relocations(const Lister *lister, const Section *table, Buffer *out)
{
    for (size_t i = 0; i < table->relocations.count; i++) {
        const ElfRelocation *relocation = &table->relocations.items[i];
        uint64_t offset;
        const Section *target = target_of(lister, table, relocation, &offset);
        add_place(out, section_at(lister, table->raw->info), relocation->offset);
        buffer_format(out, ": type %u to %s at ", relocation->type,
                      symbol_name(section_at(lister, table->raw->link), relocation->symbol));
        add_place(out, target, offset);
        buffer_add_char(out, '\n');
    }
}

static void list_group(const Lister *lister, const ElfSection *group, Buffer *out)
{
    buffer_format(out, "%s\n", symbol_name(section_at(lister, group->link), group->info));
    for (size_t at = 0; at + 4 <= group->content.size; at += 4) {
        uint32_t word = endian_u32(group->content.data + at);
        if (at == 0)
            buffer_format(out, "flags %u\n", word);
        else
            buffer_format(out, "%s\n", section_at(lister, word)->name);
    }
}

// The line programs of DWARF 2 to 4, without the headers, which name folders.
static void list_line_programs(Bytes table, Buffer *out)
{
    enum {
        FIXED_SIZE = 10
    };
    Bytes unit;
    while (table.size >= FIXED_SIZE &&
           bytes_range(table, 0, endian_u32(table.data) + 4ULL, &unit) && unit.size >= FIXED_SIZE) {
        uint64_t header = FIXED_SIZE + (uint64_t)endian_u32(unit.data + 6);
        if (endian_u16(unit.data + 4) <= 4 && header <= unit.size)
            buffer_add(out, unit.data + header, unit.size - header);
        table = (Bytes){table.data + unit.size, table.size - unit.size};
    }
}

// Line programs give inlined functions by the offset of their names, which an id would move.
static bool has_steady_lines(const Lister *lister)
{
    const ElfSection *names = elf_find_section(lister->elf, ".debug_str");
    StrList ids = {0};
    if (names)
        module_ids_find(lister->arena, names->content, &ids);
    return lister->elf->machine == ELF_MACHINE_CUDA && ids.count == 0;
}

static void list_header(const Lister *lister, const Section *section)
{
    const ElfSection *raw = section->raw;
    Buffer line = {0};
    buffer_format(&line, "type %#x flags %#" PRIx64 " link %s", raw->type, raw->flags,
                  section_at(lister, raw->link)->name);
    if (!section->elastic)
        buffer_format(&line, " alignment %" PRIu64, raw->alignment);
    if (raw->content.size == 0)
        buffer_format(&line, " size %" PRIu64, raw->size);
    if (raw->flags & ELF_FLAG_INFO_IS_SECTION || holds_relocations(lister, raw))
        buffer_format(&line, " for %s", section_at(lister, raw->info)->name);
    else if (raw->type != ELF_SECTION_GROUP && !holds_symbols(lister, raw))
        buffer_format(&line, " info %#x", raw->info);
    const char *name = str_concat(lister->arena, "the header of ", section->name);
    listing_add_buffer(lister->arena, lister->listing, name, &line, true);
}

static void list_section(const Lister *lister, const Section *section)
{
    const ElfSection *raw = section->raw;
    Buffer content = {0};
    bool text = false;
    if (is_debug(raw)) {
        if (str_equal(raw->name, ".debug_line") && has_steady_lines(lister))
            list_line_programs(raw->content, &content);
        listing_add_buffer(lister->arena, lister->listing, section->name, &content, false);
        return;
    }
    list_header(lister, section);
    if (holds_symbols(lister, raw)) {
        list_symbols(lister, section);
    } else if (holds_relocations(lister, raw)) {
        list_relocations(lister, section, &content);
        text = true;
    } else if (raw->type == ELF_SECTION_GROUP) {
        list_group(lister, raw, &content);
        text = true;
    } else if (str_starts(raw->name, ".nvHR")) {
        list_host_references(lister, section);
    } else if (section->elastic) {
        list_pieces(lister, section, &content);
    } else if (raw->type != ELF_SECTION_STRINGS && raw->type != ELF_SECTION_SYMBOL_INDEXES &&
               !fatbin_is_section(raw->name)) {
        listing_add(lister->arena, lister->listing, section->name, raw->content, false);
        return;
    }
    listing_add_buffer(lister->arena, lister->listing, section->name, &content, text);
}

bool listing_of_elf(Arena *arena, const Elf *elf, Listing *listing, Error *error)
{
    if (elf->section_count == 0)
        return error_set(error, "the ELF file has no sections");
    Lister lister = {arena, elf, listing, {0}, ARENA_ARRAY(arena, Section, elf->section_count)};
    Section *first = lister.sections, *end = first + elf->section_count;
    name_sections(&lister);
    for (Section *section = first; section < end; section++)
        if (holds_symbols(&lister, section->raw) && !read_symbols(&lister, section, error))
            return false;
    for (Section *section = first; section < end; section++)
        if (holds_relocations(&lister, section->raw) && !is_debug(section->raw) &&
            !read_relocations(&lister, section, error))
            return false;
    for (Section *section = first; section < end; section++)
        if (section->elastic)
            finish_cuts(&lister, section);

    const char *header = str_format(arena, "ABI %u.%u type %u machine %u flags %#x", elf->os_abi,
                                    elf->abi_version, elf->type, elf->machine, elf->flags);
    listing_add(arena, listing, "the ELF header", bytes_of(header), true);
    for (Section *section = first + 1; section < end; section++)
        list_section(&lister, section);
    return true;
}
