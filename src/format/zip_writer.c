#include "format/zip_writer.h"

#include "format/endian.h"

#include <string.h>
#include <time.h>

enum {
    PLAIN_VERSION = 20,
    WIDE_VERSION = 45,
    MADE_ON_UNIX = 3 << 8,
    NAME_IS_UTF8 = 1 << 11,
    WIDE_FIELDS = 1,
    REGULAR_FILE = 0100000
};

// A header is written before its packed size is known, and deflate can add a little.
static const uint64_t LARGEST_PLAIN_SIZE = 0xf0000000;

typedef struct Member {
    PackStream stream;
    ZipWriter *zip;
    const char *name;
    bool executable;
    uint16_t method;
    uint32_t crc;
    uint64_t size, stored_size, offset;
    bool wide; // its sizes take 64 bits
} Member;

static uint32_t dos_time(uint64_t seconds)
{
    const uint64_t earliest = 315532800, latest = 4354819198;
    time_t held = (time_t)(seconds < earliest ? earliest : seconds > latest ? latest : seconds);
    struct tm parts;
    gmtime_r(&held, &parts);
    uint32_t day = (uint32_t)((parts.tm_year - 80) << 9 | (parts.tm_mon + 1) << 5 | parts.tm_mday);
    return day << 16 | (uint32_t)(parts.tm_hour << 11 | parts.tm_min << 5 | parts.tm_sec / 2);
}

static uint64_t at_most(uint64_t number, uint64_t limit)
{
    return number < limit ? number : limit;
}

// The fields that the local header and the directory share.
static void add_description(Buffer *out, const Member *member, size_t extra_size)
{
    endian_add(out, member->wide || member->offset >= UINT32_MAX ? WIDE_VERSION : PLAIN_VERSION, 2);
    endian_add(out, NAME_IS_UTF8, 2);
    endian_add(out, member->method, 2);
    endian_add(out, dos_time(member->zip->time), 4);
    endian_add(out, member->crc, 4);
    endian_add(out, member->wide ? UINT32_MAX : member->stored_size, 4);
    endian_add(out, member->wide ? UINT32_MAX : member->size, 4);
    endian_add(out, strlen(member->name), 2);
    endian_add(out, extra_size, 2);
}

static Buffer wide_fields(const Member *member, bool with_offset)
{
    Buffer extra = {0};
    if (member->wide || with_offset) {
        endian_add(&extra, WIDE_FIELDS, 2);
        endian_add(&extra, (member->wide ? 16 : 0) + (with_offset ? 8 : 0), 2);
    }
    if (member->wide) {
        endian_add(&extra, member->size, 8);
        endian_add(&extra, member->stored_size, 8);
    }
    if (with_offset)
        endian_add(&extra, member->offset, 8);
    return extra;
}

static Buffer local_header(const Member *member)
{
    Buffer header = {0}, extra = wide_fields(member, false);
    buffer_add_text(&header, "PK\3\4");
    add_description(&header, member, extra.size);
    buffer_add_text(&header, member->name);
    buffer_add_bytes(&header, buffer_bytes(&extra));
    buffer_free(&extra);
    return header;
}

static void add_to_directory(const Member *member)
{
    Buffer *out = &member->zip->directory;
    Buffer extra = wide_fields(member, member->offset >= UINT32_MAX);
    buffer_add_text(out, "PK\1\2");
    endian_add(out, MADE_ON_UNIX | WIDE_VERSION, 2);
    add_description(out, member, extra.size);
    endian_add(out, 0, 6); // no comment, the first disk, no text flag
    endian_add(out, (uint64_t)(REGULAR_FILE | (member->executable ? 0755 : 0644)) << 16, 4);
    endian_add(out, at_most(member->offset, UINT32_MAX), 4);
    buffer_add_text(out, member->name);
    buffer_add_bytes(out, buffer_bytes(&extra));
    buffer_free(&extra);
    member->zip->count++;
}

static void member_began(PackStream *stream)
{
    Member *member = (Member *)stream;
    member->offset = member->zip->file->size;
    Buffer header = local_header(member);
    writer_add(member->zip->file, buffer_bytes(&header));
    buffer_free(&header);
}

static void member_write(PackStream *stream, Bytes packed)
{
    Member *member = (Member *)stream;
    member->stored_size += packed.size;
    writer_add(member->zip->file, packed);
}

static void member_ended(PackStream *stream)
{
    Member *member = (Member *)stream;
    if (stream->codec == CODEC_DEFLATE)
        member->crc = stream->crc;
    Buffer header = local_header(member);
    writer_patch(member->zip->file, member->offset, buffer_bytes(&header));
    buffer_free(&header);
    add_to_directory(member);
}

PackStream *zip_writer_begin(ZipWriter *zip, const char *name, bool executable, uint64_t size)
{
    Member *member = ARENA_NEW(zip->arena, Member);
    *member = (Member){
        .stream = {CODEC_DEFLATE, zip->level, member_began, member_write, member_ended, 0, 0},
        .zip = zip,
        .name = name,
        .executable = executable,
        .method = ZIP_DEFLATED,
        .size = size,
        .wide = size > LARGEST_PLAIN_SIZE,
    };
    return &member->stream;
}

void zip_writer_add(ZipWriter *zip, const char *name, bool executable, Bytes content)
{
    PackStream *stream = zip_writer_begin(zip, name, executable, content.size);
    packer_add(zip->packer, stream, content);
    packer_end(zip->packer, stream);
}

void zip_writer_copy(ZipWriter *zip, const char *name, const ZipMember *source)
{
    Member *member = (Member *)zip_writer_begin(zip, name, source->mode & 0111, source->size);
    member->stream.codec = CODEC_NONE;
    member->method = source->method;
    member->crc = source->crc;
    member->wide |= source->stored.size > LARGEST_PLAIN_SIZE;
    packer_add(zip->packer, &member->stream, source->stored);
    packer_end(zip->packer, &member->stream);
}

static void add_wide_end(Buffer *out, uint64_t count, uint64_t start, uint64_t size)
{
    buffer_add_text(out, "PK\6\6");
    endian_add(out, 44, 8); // the size of the rest of this record
    endian_add(out, MADE_ON_UNIX | WIDE_VERSION, 2);
    endian_add(out, WIDE_VERSION, 2);
    endian_add(out, 0, 8); // disk numbers
    endian_add(out, count, 8);
    endian_add(out, count, 8);
    endian_add(out, size, 8);
    endian_add(out, start, 8);

    buffer_add_text(out, "PK\6\7");
    endian_add(out, 0, 4);
    endian_add(out, start + size, 8);
    endian_add(out, 1, 4); // one disk
}

void zip_writer_finish(ZipWriter *zip)
{
    packer_drain(zip->packer);
    Buffer *out = &zip->directory;
    uint64_t start = zip->file->size, size = out->size;
    if (zip->count >= UINT16_MAX || start >= UINT32_MAX || size >= UINT32_MAX)
        add_wide_end(out, zip->count, start, size);
    buffer_add_text(out, "PK\5\6");
    endian_add(out, 0, 4); // disk numbers
    endian_add(out, at_most(zip->count, UINT16_MAX), 2);
    endian_add(out, at_most(zip->count, UINT16_MAX), 2);
    endian_add(out, at_most(size, UINT32_MAX), 4);
    endian_add(out, at_most(start, UINT32_MAX), 4);
    endian_add(out, 0, 2); // no comment
    writer_add(zip->file, buffer_bytes(out));
    buffer_free(out);
}
