// Container: u32 magic, u16 version, u16 header size, u64 size of the entries that follow.
// Entry, by offset:
//    0 u16 kind                  16 u32 compressed size      28 u32 sm
//    4 u32 header size           20 u32 where options are    40 u64 flags
//    8 u64 padded payload size   24 u16 minor, u16 major     56 u64 unpacked size
#include "format/fatbin.h"

#include "format/endian.h"

#include <limits.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

static const uint32_t MAGIC = 0xba55ed50;
enum {
    CONTAINER_HEADER_SIZE = 16,
    ENTRY_HEADER_SIZE = 64
};
// The most that each format can expand. A larger claim is damage, and must not be allocated.
enum {
    LZ4_EXPANSION = 256,
    ZSTD_EXPANSION = 32768
};

bool fatbin_has_magic(Bytes bytes)
{
    return bytes.size >= 4 && endian_u32(bytes.data) == MAGIC;
}

bool fatbin_is_section(const char *name)
{
    return str_equal(name, ".nv_fatbin") || str_equal(name, "__nv_relfatbin");
}

static bool read_options(Bytes header, Bytes *options)
{
    uint32_t offset = endian_u32(header.data + 20);
    Bytes place;
    *options = bytes_of("");
    return offset == 0 ||
           (bytes_range(header, offset, 8, &place) &&
            bytes_range(header, endian_u32(place.data), endian_u32(place.data + 4), options));
}

// Takes one entry off the front of `rest`.
static bool read_entry(Bytes *rest, FatbinImage *image)
{
    Bytes header, payload;
    if (rest->size < ENTRY_HEADER_SIZE ||
        !bytes_range(*rest, 0, endian_u32(rest->data + 4), &header) ||
        header.size < ENTRY_HEADER_SIZE ||
        !bytes_range(*rest, header.size, endian_u64(header.data + 8), &payload))
        return false;
    image->kind = endian_u16(header.data);
    image->minor = endian_u16(header.data + 24);
    image->major = endian_u16(header.data + 26);
    image->sm = endian_u32(header.data + 28);
    image->flags = endian_u64(header.data + 40);
    image->unpacked_size = endian_u64(header.data + 56);
    rest->data += header.size + payload.size;
    rest->size -= header.size + payload.size;
    uint32_t compressed_size = endian_u32(header.data + 16);
    return read_options(header, &image->options) &&
           bytes_range(payload, 0, compressed_size ? compressed_size : payload.size,
                       &image->stored);
}

bool fatbin_read(Arena *arena, Bytes bytes, FatbinImages *images, Error *error)
{
    for (size_t at = 0, container = 0;; container++) {
        while (at < bytes.size && bytes.data[at] == '\0')
            at++;
        if (at == bytes.size)
            return true;
        Bytes header, entries;
        if (!bytes_range(bytes, at, CONTAINER_HEADER_SIZE, &header) || !fatbin_has_magic(header) ||
            endian_u16(header.data + 6) < CONTAINER_HEADER_SIZE)
            return error_set(error, "no fatbin container starts at byte %zu", at);
        if (!bytes_range(bytes, at + endian_u16(header.data + 6), endian_u64(header.data + 8),
                         &entries))
            return error_set(error, "the fatbin container at byte %zu is cut short", at);
        while (entries.size > 0) {
            FatbinImage image = {.container = container};
            if (!read_entry(&entries, &image))
                return error_set(error, "the fatbin container at byte %zu has a damaged entry", at);
            VEC_PUSH(arena, images, image);
        }
        at = (size_t)(entries.data - bytes.data);
    }
}

static bool unpack_lz4(Arena *arena, Bytes stored, uint64_t size, Bytes *content)
{
    if (stored.size > INT_MAX || size > INT_MAX || size / LZ4_EXPANSION > stored.size)
        return false;
    char *room = arena_alloc(arena, size + 1);
    *content = (Bytes){room, size};
    return LZ4_decompress_safe(stored.data, room, (int)stored.size, (int)size) == (int)size;
}

static bool unpack_zstd(Arena *arena, Bytes stored, uint64_t size, Bytes *content)
{
    unsigned long long declared = ZSTD_getFrameContentSize(stored.data, stored.size);
    if (size > UINT32_MAX || size / ZSTD_EXPANSION > stored.size ||
        (declared != size && declared != ZSTD_CONTENTSIZE_UNKNOWN))
        return false;
    char *room = arena_alloc(arena, size + 1);
    *content = (Bytes){room, size};
    return ZSTD_decompress(room, size, stored.data, stored.size) == size;
}

bool fatbin_unpack(Arena *arena, const FatbinImage *image, Bytes *content, Error *error)
{
    if (image->kind == FATBIN_LTO || image->flags & FATBIN_FLAG_ZLIB)
        return error_set(error, "%s is packed in an unknown way", fatbin_image_name(arena, image));
    bool whole = true;
    *content = image->stored;
    if (image->flags & FATBIN_FLAG_ZSTD)
        whole = unpack_zstd(arena, image->stored, image->unpacked_size, content);
    else if (image->flags & FATBIN_FLAG_LZ4)
        whole = unpack_lz4(arena, image->stored, image->unpacked_size, content);
    if (!whole)
        return error_set(error, "%s can't be decompressed", fatbin_image_name(arena, image));
    while (image->kind == FATBIN_PTX && content->size > 0 &&
           content->data[content->size - 1] == '\0')
        content->size--;
    return true;
}

const char *fatbin_image_name(Arena *arena, const FatbinImage *image)
{
    const char *kind = image->kind == FATBIN_CUBIN ? "sm"
                       : image->kind == FATBIN_PTX ? "compute"
                       : image->kind == FATBIN_LTO ? "lto"
                                                   : str_format(arena, "kind%u", image->kind);
    const char *suffix = image->flags & FATBIN_FLAG_SUFFIX_A   ? "a"
                         : image->flags & FATBIN_FLAG_SUFFIX_F ? "f"
                                                               : "";
    return str_format(arena, "%s_%u%s", kind, image->sm, suffix);
}
