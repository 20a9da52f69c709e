#include "remote/entry.h"

#include "format/checksum.h"

enum {
    ENTRY_VERSION = 1,
    ROOM_FOR_CHECKSUM = 16
};

void entry_write_result(Buffer *out, const EntryResult *result)
{
    wire_put_digest(out, result->facts);
    wire_put_bytes(out, result->record);
    wire_put_u32(out, (uint32_t)result->blobs.count);
    for (size_t i = 0; i < result->blobs.count; i++) {
        wire_put_digest(out, result->blobs.items[i].content);
        wire_put_digest(out, result->blobs.items[i].file);
        wire_put_u64(out, result->blobs.items[i].size);
    }
}

EntryResult entry_read_result(Arena *arena, WireReader *reader)
{
    EntryResult result = {.facts = wire_digest(reader)};
    result.record = wire_bytes(reader);
    for (uint32_t left = wire_count(reader); left && !reader->damaged; left--) {
        EntryBlob blob = {.content = wire_digest(reader)};
        blob.file = wire_digest(reader);
        blob.size = wire_u64(reader);
        VEC_PUSH(arena, &result.blobs, blob);
    }
    return result;
}

void entry_write(Buffer *out, const Entry *entry)
{
    wire_put_u32(out, ENTRY_VERSION);
    wire_put_digest(out, entry->list);
    for (size_t i = 0; i < entry->results.count && i < ENTRY_RESULTS; i++) {
        size_t before = out->size;
        entry_write_result(out, &entry->results.items[i]);
        if (out->size + ROOM_FOR_CHECKSUM > ENTRY_LIMIT)
            out->size = before;
    }
    checksum_seal(out);
}

bool entry_read(Arena *arena, Bytes bytes, Entry *entry)
{
    *entry = (Entry){0};
    if (bytes.size > ENTRY_LIMIT || !checksum_unseal(&bytes))
        return false;
    WireReader reader = {.rest = bytes};
    reader.damaged = wire_u32(&reader) != ENTRY_VERSION;
    entry->list = wire_digest(&reader);
    while (reader.rest.size && !reader.damaged && entry->results.count < ENTRY_RESULTS)
        VEC_PUSH(arena, &entry->results, entry_read_result(arena, &reader));
    if (reader.damaged || reader.rest.size)
        entry->results.count = 0;
    return !reader.damaged && !reader.rest.size;
}
