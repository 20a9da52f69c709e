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
    SEGMENT_PROPERTIES = 0x6474e553,
    SECTION_DYNAMIC = 6,
    WRITABLE = 2,
    READABLE = 4,
    SMALLEST_PAGE = 4 << 10,
    LARGEST_PAGE = 64 << 10,
    PADDING_LIMIT = 16 << 20
};

// The new segment holds the program headers, if they move, then the dynamic table, then strings.
typedef struct Extension {
    uint64_t offset, address, alignment;
    uint64_t headers_size, size;
    const ElfSegment *replaced; // the header that it takes, or NULL if the table of them grows
} Extension;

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

static Bytes header_of(Bytes file, size_t index)
{
    uint64_t table = endian_u64(file.data + HEADER_SEGMENTS_AT);
    return (Bytes){file.data + table + index * SEGMENT_SIZE, SEGMENT_SIZE};
}

static const ElfSegment *find_segment(ElfSegments segments, uint32_t type)
{
    for (size_t i = 0; i < segments.count; i++)
        if (segments.items[i].type == type)
            return &segments.items[i];
    return NULL;
}

// The note that PT_GNU_PROPERTY describes too, or else any: the loader can do without.
static const ElfSegment *spare_note(ElfSegments segments)
{
    const ElfSegment *properties = find_segment(segments, SEGMENT_PROPERTIES);
    for (size_t i = 0; properties && i < segments.count; i++)
        if (segments.items[i].type == SEGMENT_NOTE &&
            segments.items[i].offset == properties->offset)
            return &segments.items[i];
    return find_segment(segments, SEGMENT_NOTE);
}

static bool place(Bytes file, ElfSegments segments, Extension *extension, Error *error)
{
    uint64_t end = 0, alignment = SMALLEST_PAGE;
    for (size_t i = 0; i < segments.count; i++) {
        const ElfSegment *segment = &segments.items[i];
        uint64_t size = endian_u64(header_of(file, i).data + 40);
        if (segment->type != ELF_SEGMENT_LOAD)
            continue;
        if (segment->address >> 48 || size >> 48 || segment->alignment >> 32)
            return error_set(error, "ELF segment %zu is damaged", i);
        end = segment->address + size > end ? segment->address + size : end;
        alignment = segment->alignment > alignment ? segment->alignment : alignment;
    }
    // A page of its own in the file too, or glibc would look for the headers in another segment.
    extension->offset = round_up(file.size, alignment < LARGEST_PAGE ? alignment : LARGEST_PAGE);
    extension->address = round_up(end, alignment) + extension->offset % alignment;
    extension->alignment = alignment;
    if (!find_segment(segments, ELF_SEGMENT_INTERPRETER))
        return true;

    // Before 5.18, Linux takes a program's headers to be as far into memory as into the file.
    const ElfSegment *first = find_segment(segments, ELF_SEGMENT_LOAD);
    uint64_t base = first->address - first->offset, level = round_up(end, alignment) - base;
    if (level < extension->offset)
        level = extension->offset;
    if (level - extension->offset > PADDING_LIMIT)
        extension->replaced = spare_note(segments);
    if (!extension->replaced) {
        extension->offset = level;
        extension->address = base + level;
    }
    return true;
}

static void put_header(Buffer *out, uint32_t type, uint32_t flags, const Extension *extension,
                       uint64_t start, uint64_t size)
{
    wire_put_u32(out, type);
    wire_put_u32(out, flags);
    wire_put_u64(out, extension->offset + start);
    wire_put_u64(out, extension->address + start);
    wire_put_u64(out, extension->address + start);
    wire_put_u64(out, size);
    wire_put_u64(out, size);
    wire_put_u64(out, type == ELF_SEGMENT_LOAD ? extension->alignment : 8);
}

static Bytes new_headers(Arena *arena, Bytes file, ElfSegments segments, const Extension *extension,
                         const ElfGrowth *growth)
{
    size_t last_load = 0;
    for (size_t i = 0; i < segments.count; i++)
        if (segments.items[i].type == ELF_SEGMENT_LOAD)
            last_load = i;
    // The loader writes to a dynamic table.
    uint32_t access = growth->dynamic_size ? READABLE | WRITABLE : READABLE;
    Buffer out = {0};
    for (size_t i = 0; i < segments.count; i++) {
        const ElfSegment *segment = &segments.items[i];
        if (segment->type == SEGMENT_HEADERS && !extension->replaced)
            put_header(&out, segment->type, READABLE, extension, 0, extension->headers_size);
        else if (segment->type == ELF_SEGMENT_DYNAMIC && growth->dynamic_size)
            put_header(&out, segment->type, access, extension, extension->headers_size,
                       growth->dynamic_size);
        else if (segment != extension->replaced)
            buffer_add_bytes(&out, header_of(file, i));
        if (i == last_load)
            put_header(&out, ELF_SEGMENT_LOAD, access, extension, 0, extension->size);
    }
    size_t size = out.size;
    return (Bytes){buffer_finish(&out, arena), size};
}

static void move_section(Arena *arena, Bytes file, size_t index, const Extension *extension,
                         uint64_t start, uint64_t size, Edits *edits)
{
    uint64_t header = endian_u64(file.data + HEADER_SECTIONS_AT) + index * SECTION_SIZE;
    elf_put_number(arena, edits, header + 16, extension->address + start, 8);
    elf_put_number(arena, edits, header + 24, extension->offset + start, 8);
    elf_put_number(arena, edits, header + 32, size, 8);
}

bool elf_grow(Arena *arena, Bytes file, const Elf *elf, ElfSegments segments, ElfGrowth *growth,
              Edits *edits, Error *error)
{
    Extension extension = {0};
    if (segments.count >= UINT16_MAX - 1)
        return error_set(error, "it has too many ELF segments to take another");
    if (!place(file, segments, &extension, error))
        return false;
    extension.headers_size = extension.replaced ? 0 : (segments.count + 1) * SEGMENT_SIZE;
    uint64_t strings_start = extension.headers_size + growth->dynamic_size;
    extension.size = strings_start + growth->strings_size;
    growth->dynamic_offset = extension.offset + extension.headers_size;
    growth->strings_offset = extension.offset + strings_start;
    growth->strings_address = extension.address + strings_start;

    uint64_t headers_at = endian_u64(file.data + HEADER_SEGMENTS_AT);
    if (!extension.replaced) {
        headers_at = extension.offset;
        elf_put_number(arena, edits, HEADER_SEGMENTS_AT, headers_at, 8);
        elf_put_number(arena, edits, HEADER_SEGMENT_COUNT_AT, segments.count + 1, 2);
    }
    VEC_PUSH(arena, edits,
             (Edit){headers_at, new_headers(arena, file, segments, &extension, growth)});

    // Linkers and other tools go by the sections.
    for (size_t i = 0; i < elf->section_count; i++) {
        const ElfSection *section = &elf->sections[i];
        if (section->type != SECTION_DYNAMIC)
            continue;
        if (growth->dynamic_size)
            move_section(arena, file, i, &extension, extension.headers_size, growth->dynamic_size,
                         edits);
        if (growth->strings_size && section->link && section->link < elf->section_count)
            move_section(arena, file, section->link, &extension, strings_start,
                         growth->strings_size, edits);
    }
    return true;
}
