#include "network/reapi.h"

#include <string.h>

void reapi_pack(Buffer *out, const void *message)
{
    char *room = buffer_reserve(out, protobuf_c_message_get_packed_size(message));
    buffer_commit(out, protobuf_c_message_pack(message, (uint8_t *)room));
}

Bytes reapi_pack_in(Arena *arena, const void *message)
{
    char *room = arena_alloc(arena, protobuf_c_message_get_packed_size(message) + 1);
    return (Bytes){room, protobuf_c_message_pack(message, (uint8_t *)room)};
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size ? size : 1);
}

static void keep(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

// No message holds one of its own type, so nesting is bounded.
void *reapi_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes)
{
    ProtobufCAllocator allocator = {allocate, keep, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
}

void *reapi_unpack_any(Arena *arena, const ProtobufCMessageDescriptor *type, const char *name,
                       const Reapi__Any *any)
{
    return any && str_ends(any->type_url, name) ? reapi_unpack(arena, type, reapi_bytes(any->value))
                                                : NULL;
}

void *reapi_new(Arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

BlobName blob_name_of(Bytes content)
{
    return (BlobName){digest_of(content), content.size};
}

bool blob_name_equal(BlobName a, BlobName b)
{
    return a.size == b.size && digest_equal(a.digest, b.digest);
}

Reapi__Digest *reapi_digest(Arena *arena, BlobName name)
{
    Reapi__Digest *digest = reapi_new(arena, &reapi__digest__descriptor);
    DigestText text = digest_text(name.digest);
    digest->hash = str_copy(arena, text.hex);
    digest->size_bytes = (int64_t)name.size;
    return digest;
}

bool reapi_read_digest(const Reapi__Digest *digest, BlobName *name)
{
    if (!digest || digest->size_bytes < 0 || strlen(digest->hash) != 2 * (size_t)DIGEST_SIZE)
        return false;
    name->size = (uint64_t)digest->size_bytes;
    return digest_parse(digest->hash, &name->digest);
}

double reapi_seconds(const Reapi__Time *time)
{
    return time ? (double)time->seconds + time->nanos / 1e9 : 0;
}
