#include "format/zip.h"

#include "format/endian.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOCAL_MAGIC = 0x04034b50,
    ENTRY_MAGIC = 0x02014b50,
    END_MAGIC = 0x06054b50,
    WIDE_END_MAGIC = 0x06064b50,
    WIDE_LOCATOR_MAGIC = 0x07064b50
};
enum {
    LOCAL_SIZE = 30,
    ENTRY_SIZE = 46,
    END_SIZE = 22,
    WIDE_END_SIZE = 56,
    WIDE_LOCATOR_SIZE = 20
};
enum {
    WIDE_FIELDS = 1,
    MADE_ON_UNIX = 3,
    ENCRYPTED = 1,
    DEFLATE_EXPANSION = 1032,
    LARGEST_ON_HEAP = 4 << 20
};

bool zip_has_magic(Bytes file)
{
    return file.size >= 4 &&
           (endian_u32(file.data) == LOCAL_MAGIC || endian_u32(file.data) == END_MAGIC);
}

static bool record_at(Bytes whole, uint64_t offset, size_t size, uint32_t magic, Bytes *record)
{
    return bytes_range(whole, offset, size, record) && endian_u32(record->data) == magic;
}

// The last record is followed only by a comment, whose length it gives.
static bool find_directory(Bytes file, Bytes *directory)
{
    Bytes end, locator;
    for (size_t comment = 0; comment <= UINT16_MAX && comment + END_SIZE <= file.size; comment++) {
        size_t at = file.size - END_SIZE - comment;
        if (!record_at(file, at, END_SIZE, END_MAGIC, &end) || endian_u16(end.data + 20) > comment)
            continue;
        if (at < WIDE_LOCATOR_SIZE || !record_at(file, at - WIDE_LOCATOR_SIZE, WIDE_LOCATOR_SIZE,
                                                 WIDE_LOCATOR_MAGIC, &locator))
            return bytes_range(file, endian_u32(end.data + 16), endian_u32(end.data + 12),
                               directory);
        return record_at(file, endian_u64(locator.data + 8), WIDE_END_SIZE, WIDE_END_MAGIC, &end) &&
               bytes_range(file, endian_u64(end.data + 48), endian_u64(end.data + 40), directory);
    }
    return false;
}

// Each of the three numbers that didn't fit in 32 bits is in an extra field, in this order.
static void widen(Bytes extra, uint64_t numbers[3])
{
    Bytes header, field;
    for (size_t at = 0; bytes_range(extra, at, 4, &header) &&
                        bytes_range(extra, at + 4, endian_u16(header.data + 2), &field);
         at += 4 + field.size) {
        if (endian_u16(header.data) != WIDE_FIELDS)
            continue;
        for (size_t i = 0, used = 0; i < 3 && used + 8 <= field.size; i++) {
            if (numbers[i] == UINT32_MAX) {
                numbers[i] = endian_u64(field.data + used);
                used += 8;
            }
        }
        return;
    }
}

static bool stays_inside(const char *name)
{
    if (!name[0] || strchr("/\\", name[0]) || name[1] == ':')
        return false;
    for (const char *part = name; *part; part += strspn(part, "/\\")) {
        size_t length = strcspn(part, "/\\");
        if (length == 2 && memcmp(part, "..", 2) == 0)
            return false;
        part += length;
    }
    return true;
}

static bool find_content(Bytes file, const char *entry, Bytes extra, ZipMember *member)
{
    uint64_t numbers[3] = {endian_u32(entry + 24), endian_u32(entry + 20), endian_u32(entry + 42)};
    widen(extra, numbers);
    member->size = numbers[0];
    Bytes local;
    if (!record_at(file, numbers[2], LOCAL_SIZE, LOCAL_MAGIC, &local))
        return false;
    uint64_t start =
        numbers[2] + LOCAL_SIZE + endian_u16(local.data + 26) + endian_u16(local.data + 28);
    return bytes_range(file, start, numbers[1], &member->stored) &&
           (member->method == ZIP_STORED ? member->size == member->stored.size
                                         : member->size / DEFLATE_EXPANSION <= member->stored.size);
}

static bool read_member(Arena *arena, Bytes file, Bytes directory, size_t *at, ZipMember *member,
                        Error *error)
{
    Bytes entry, name, extra;
    if (!record_at(directory, *at, ENTRY_SIZE, ENTRY_MAGIC, &entry) ||
        !bytes_range(directory, *at + ENTRY_SIZE, endian_u16(entry.data + 28), &name) ||
        !bytes_range(directory, *at + ENTRY_SIZE + name.size, endian_u16(entry.data + 30),
                     &extra) ||
        memchr(name.data, '\0', name.size))
        return error_set(error, "the zip directory is damaged");
    *at += ENTRY_SIZE + name.size + extra.size + endian_u16(entry.data + 32);
    *member = (ZipMember){
        .name = str_slice(arena, name.data, name.size),
        .method = endian_u16(entry.data + 10),
        .mode = entry.data[5] == MADE_ON_UNIX ? endian_u32(entry.data + 38) >> 16 : 0,
        .crc = endian_u32(entry.data + 16),
    };
    if (!stays_inside(member->name))
        return error_set(error, "the path \"%s\" leaves the archive's folder", member->name);
    if (endian_u16(entry.data + 8) & ENCRYPTED)
        return error_set(error, "%s is encrypted", member->name);
    if (member->method != ZIP_STORED && member->method != ZIP_DEFLATED)
        return error_set(error, "%s is compressed with method %u; only deflate can be read",
                         member->name, member->method);
    return find_content(file, entry.data, extra, member) ||
           error_set(error, "%s is damaged or cut short", member->name);
}

bool zip_read(Arena *arena, Bytes file, ZipMembers *members, Error *error)
{
    Bytes directory;
    if (!find_directory(file, &directory))
        return error_set(error, "%s",
                         zip_has_magic(file) ? "the zip file is damaged or cut short"
                                             : "not a zip file");
    uint64_t stored = 0, unpacked = 0;
    for (size_t at = 0; at < directory.size;) {
        ZipMember member = {0};
        if (!read_member(arena, file, directory, &at, &member, error))
            return false;
        stored += member.stored.size;
        unpacked += member.size;
        if (stored > file.size)
            return error_set(error, "the zip file is damaged: its members overlap");
        if (unpacked > UNPACKED_MOST_BYTES)
            return error_set(error, "the zip file unpacks to over %d GB", UNPACKED_MOST_GB);
        VEC_PUSH(arena, members, member);
    }
    return true;
}

Unpacker zip_unpacker(const ZipMember *member)
{
    return unpacker_start(member->method == ZIP_STORED ? PACKING_NONE : PACKING_DEFLATE,
                          member->stored);
}

static bool inflate_whole(Bytes stored, char *room, size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        abort();
    enum libdeflate_result result =
        libdeflate_deflate_decompress(decompressor, stored.data, stored.size, room, size, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS;
}

bool zip_unpack(const ZipMember *member, ZipContent *content, Error *error)
{
    *content = (ZipContent){.bytes = member->stored};
    bool whole = true;
    if (member->method == ZIP_DEFLATED) {
        if (member->size <= LARGEST_ON_HEAP)
            content->heap = heap_alloc(member->size + 1);
        char *room =
            content->heap ? content->heap : mapping_scratch(&content->scratch, member->size, error);
        if (!room)
            return error_prefix(error, "%s", member->name);
        content->bytes = (Bytes){room, member->size};
        whole = inflate_whole(member->stored, room, member->size);
    }
    if (whole && libdeflate_crc32(0, content->bytes.data, content->bytes.size) == member->crc)
        return true;
    zip_content_free(content);
    return error_set(error, "%s is damaged", member->name);
}

void zip_content_free(ZipContent *content)
{
    free(content->heap);
    mapping_close(&content->scratch);
    *content = (ZipContent){0};
}
