// The new segment needs a program header. The table of those stays where it is, as GNU strip and
// older kernels expect, and grows over what follows it. That moves to the new segment.
#include "format/elf_growth.h"

#include "format/endian.h"
#include "format/wire.h"

enum {
    HEADER_SEGMENTS_AT = 32,
    HEADER_SECTIONS_AT = 40,
    HEADER_SEGMENT_COUNT_AT = 56,
    SEGMENT_SIZE = 56,
    SECTION_SIZE = 64,
    SEGMENT_NOTE = 4,
    SEGMENT_HEADERS = 6,
    SECTION_HASH = 5,
    SECTION_DYNAMIC = 6,
    SECTION_NOTE = 7,
    SECTION_GNU_HASH = 0x6ffffff6,
    WRITABLE = 2,
    READABLE = 4,
    TABLE_ALIGNMENT = 16,
    SMALLEST_PAGE = 4 << 10
};

typedef struct Grower {
    Arena *arena;
    Bytes file;
    const Elf *elf;
    ElfSegments segments;
    ElfGrowth *growth;
    Edits *edits;

    uint64_t moved_start, moved_end; // in the file
    const ElfSegment *replaced;      // the header that gives way where the table can't grow

    // The new segment, and where its three parts start in it.
    uint64_t offset, address, alignment, size;
    uint64_t moved_at, dynamic_at, strings_at;
} Grower;

void elf_put_number(Arena *arena, Edits *edits, uint64_t offset, uint64_t value, size_t size)
{
    char *bytes = arena_alloc(arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(value >> (8 * i));
    VEC_PUSH(arena, edits, (Edit){offset, {bytes, size}});
}

static uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

static uint64_t header_offset(const Grower *grower, size_t index)
{
    return endian_u64(grower->file.data + HEADER_SEGMENTS_AT) + index * SEGMENT_SIZE;
}

static bool is_moved(const Grower *grower, Bytes content)
{
    if (!content.size)
        return false;
    uint64_t start = (uint64_t)(content.data - grower->file.data);
    return start < grower->moved_end && start + content.size > grower->moved_start;
}

// Only the headers and the dynamic table point at these.
static bool can_move(const ElfSection *section)
{
    return section->type == SECTION_NOTE || section->type == SECTION_HASH ||
           section->type == SECTION_GNU_HASH || section->type == ELF_SECTION_DYNAMIC_SYMBOLS ||
           str_equal(section->name, ".interp");
}

static bool take_along(Grower *grower, Bytes content, bool movable)
{
    if (!is_moved(grower, content))
        return true;
    uint64_t start = (uint64_t)(content.data - grower->file.data);
    if (start + content.size > grower->moved_end)
        grower->moved_end = start + content.size;
    return movable && start >= grower->moved_start;
}

// Whole sections move, and whole groups of notes.
static bool find_what_moves(Grower *grower)
{
    grower->moved_start = header_offset(grower, grower->segments.count);
    grower->moved_end = grower->moved_start + SEGMENT_SIZE;
    const ElfSegment *first = NULL;
    for (uint64_t before = 0; before != grower->moved_end;) {
        before = grower->moved_end;
        for (size_t i = 0; i < grower->elf->section_count; i++)
            if (!take_along(grower, grower->elf->sections[i].content,
                            can_move(&grower->elf->sections[i])))
                return false;
        for (size_t i = 0; i < grower->segments.count; i++) {
            const ElfSegment *segment = &grower->segments.items[i];
            if (segment->type == ELF_SEGMENT_LOAD)
                first = first ? first : segment;
            else if (!take_along(grower, segment->content, segment->type != ELF_SEGMENT_DYNAMIC))
                return false;
        }
    }
    if (!grower->elf->section_count || !first || first->offset ||
        grower->moved_end > first->content.size ||
        endian_u64(grower->file.data + HEADER_SECTIONS_AT) < grower->moved_end)
        return false;
    grower->growth->moved_from = first->address + grower->moved_start;
    return true;
}

// Go's linker leaves no room. The loader can do without a note, whose section stays.
static bool replace_note(Grower *grower, Error *error)
{
    grower->moved_start = grower->moved_end = 0;
    for (size_t i = 0; i < grower->segments.count && !grower->replaced; i++)
        if (grower->segments.items[i].type == SEGMENT_NOTE)
            grower->replaced = &grower->segments.items[i];
    if (grower->replaced)
        return true;
    error_set(error, "its ELF headers leave no room for a longer one");
    return error_hint(error, "link it with a run path that is at least as long as the new one");
}

static bool place(Grower *grower, Error *error)
{
    uint64_t end = 0, alignment = SMALLEST_PAGE;
    for (size_t i = 0; i < grower->segments.count; i++) {
        const ElfSegment *segment = &grower->segments.items[i];
        uint64_t size = endian_u64(grower->file.data + header_offset(grower, i) + 40);
        if (segment->type != ELF_SEGMENT_LOAD)
            continue;
        if (segment->address >> 48 || size >> 48 || segment->alignment >> 32)
            return error_set(error, "ELF segment %zu is damaged", i);
        end = segment->address + size > end ? segment->address + size : end;
        alignment = segment->alignment > alignment ? segment->alignment : alignment;
    }
    ElfGrowth *growth = grower->growth;
    growth->moved_size = grower->moved_end - grower->moved_start;
    grower->alignment = alignment;
    grower->offset = round_up(grower->file.size, TABLE_ALIGNMENT);
    grower->address = round_up(end, alignment) + grower->offset % alignment;
    grower->moved_at = grower->moved_start % TABLE_ALIGNMENT;
    grower->dynamic_at = round_up(grower->moved_at + growth->moved_size, TABLE_ALIGNMENT);
    grower->strings_at = grower->dynamic_at + growth->dynamic_size;
    grower->size = grower->strings_at + growth->strings_size;

    growth->moved_to = grower->address + grower->moved_at;
    growth->dynamic_offset = grower->offset + grower->dynamic_at;
    growth->strings_offset = grower->offset + grower->strings_at;
    growth->strings_address = grower->address + grower->strings_at;
    return true;
}

// Where in the new segment something that moved starts.
static uint64_t new_start(const Grower *grower, Bytes content)
{
    return grower->moved_at + (uint64_t)(content.data - grower->file.data) - grower->moved_start;
}

static void put_header(Buffer *out, ElfSegment segment, uint64_t size)
{
    wire_put_u32(out, segment.type);
    wire_put_u32(out, segment.flags);
    wire_put_u64(out, segment.offset);
    wire_put_u64(out, segment.address);
    wire_put_u64(out, segment.address);
    wire_put_u64(out, size);
    wire_put_u64(out, size);
    wire_put_u64(out, segment.alignment);
}

static void put_moved_header(Buffer *out, const Grower *grower, ElfSegment segment, uint64_t start,
                             uint64_t size)
{
    segment.offset = grower->offset + start;
    segment.address = grower->address + start;
    put_header(out, segment, size);
}

static void write_headers(const Grower *grower)
{
    ElfSegments segments = grower->segments;
    uint64_t dynamic_size = grower->growth->dynamic_size;
    size_t last_load = 0, count = segments.count + !grower->replaced;
    for (size_t i = 0; i < segments.count; i++)
        if (segments.items[i].type == ELF_SEGMENT_LOAD)
            last_load = i;
    // The loader writes to a dynamic table.
    ElfSegment added = {.type = ELF_SEGMENT_LOAD,
                        .flags = dynamic_size ? READABLE | WRITABLE : READABLE,
                        .alignment = grower->alignment};
    Buffer out = {0};
    for (size_t i = 0; i < segments.count; i++) {
        const ElfSegment *segment = &segments.items[i];
        if (segment->type == SEGMENT_HEADERS)
            put_header(&out, *segment, count * SEGMENT_SIZE);
        else if (segment->type == ELF_SEGMENT_DYNAMIC && dynamic_size)
            put_moved_header(&out, grower, *segment, grower->dynamic_at, dynamic_size);
        else if (segment->type != ELF_SEGMENT_LOAD && is_moved(grower, segment->content))
            put_moved_header(&out, grower, *segment, new_start(grower, segment->content),
                             segment->content.size);
        else if (segment != grower->replaced)
            buffer_add(&out, grower->file.data + header_offset(grower, i), SEGMENT_SIZE);
        if (i == last_load)
            put_moved_header(&out, grower, added, 0, grower->size);
    }
    Bytes table = {buffer_finish(&out, grower->arena), count * SEGMENT_SIZE};
    VEC_PUSH(grower->arena, grower->edits, (Edit){header_offset(grower, 0), table});
    elf_put_number(grower->arena, grower->edits, HEADER_SEGMENT_COUNT_AT, count, 2);
}

static void move_section(const Grower *grower, size_t index, uint64_t start, uint64_t size)
{
    uint64_t header = endian_u64(grower->file.data + HEADER_SECTIONS_AT) + index * SECTION_SIZE;
    elf_put_number(grower->arena, grower->edits, header + 16, grower->address + start, 8);
    elf_put_number(grower->arena, grower->edits, header + 24, grower->offset + start, 8);
    elf_put_number(grower->arena, grower->edits, header + 32, size, 8);
}

// Linkers and other tools go by the sections.
static void write_sections(const Grower *grower)
{
    const ElfGrowth *growth = grower->growth;
    for (size_t i = 0; i < grower->elf->section_count; i++) {
        const ElfSection *section = &grower->elf->sections[i];
        if (is_moved(grower, section->content))
            move_section(grower, i, new_start(grower, section->content), section->size);
        if (section->type != SECTION_DYNAMIC)
            continue;
        if (growth->dynamic_size)
            move_section(grower, i, grower->dynamic_at, growth->dynamic_size);
        if (growth->strings_size && section->link && section->link < grower->elf->section_count)
            move_section(grower, section->link, grower->strings_at, growth->strings_size);
    }
}

bool elf_grow(Arena *arena, Bytes file, const Elf *elf, ElfSegments segments, ElfGrowth *growth,
              Edits *edits, Error *error)
{
    Grower grower = {.arena = arena,
                     .file = file,
                     .elf = elf,
                     .segments = segments,
                     .growth = growth,
                     .edits = edits};
    if (segments.count >= UINT16_MAX - 1)
        return error_set(error, "it has too many ELF segments to take another");
    if ((!find_what_moves(&grower) && !replace_note(&grower, error)) || !place(&grower, error))
        return false;
    if (growth->moved_size) {
        Bytes moved = {arena_copy(arena, file.data + grower.moved_start, growth->moved_size),
                       growth->moved_size};
        VEC_PUSH(arena, edits, (Edit){grower.offset + grower.moved_at, moved});
    }
    write_headers(&grower);
    write_sections(&grower);
    return true;
}
