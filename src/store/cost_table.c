#include "store/cost_table.h"

#include "format/checksum.h"
#include "format/wire.h"
#include "os/file.h"
#include "os/runtime.h"

#include <string.h>

enum {
    COSTS_VERSION = 1,
    FILE_LIMIT = 64 + COST_TABLE_LIMIT * sizeof(CostRecord)
};

static const double LOCK_SECONDS = 1;

static bool same_name(CostName a, CostName b)
{
    return a.name == b.name && a.path == b.path && a.folder == b.folder && a.arch == b.arch;
}

static uint32_t towards(uint32_t old, uint32_t seen, double rise, double fall)
{
    if (!old || !seen)
        return old | seen;
    return (uint32_t)(old + ((double)seen - old) * (seen > old ? rise : fall));
}

// Too little memory costs more than too much, so a record rises faster than it falls.
static CostRecord blend(CostRecord old, CostRecord seen)
{
    if (!seen.kilobytes) // a remote worker doesn't tell
        seen.kilobytes = old.kilobytes;
    if (seen.name.path) {
        seen.milliseconds = towards(old.milliseconds, seen.milliseconds, 1, 0.5);
        seen.kilobytes = towards(old.kilobytes, seen.kilobytes, 1, 0.5);
    } else {
        seen.milliseconds = towards(old.milliseconds, seen.milliseconds, 0.25, 0.25);
        seen.kilobytes = towards(old.kilobytes, seen.kilobytes, 0.5, 0.25);
    }
    return seen;
}

static void apply(Arena *arena, CostRecords *records, CostRecord seen)
{
    size_t at = 0;
    while (at < records->count && !same_name(records->items[at].name, seen.name))
        at++;
    if (at < records->count)
        seen = blend(records->items[at], seen);
    else if (records->count >= COST_TABLE_LIMIT)
        at = 0;
    if (at < records->count)
        memmove(&records->items[at], &records->items[at + 1],
                (--records->count - at) * sizeof seen);
    VEC_PUSH(arena, records, seen);
}

static bool decode(Arena *arena, CostTable *table, Bytes bytes)
{
    table->records.count = 0;
    bool whole = checksum_unseal(&bytes);
    WireReader reader = {.rest = bytes};
    uint32_t count = whole && wire_u32(&reader) == COSTS_VERSION ? wire_count(&reader) : 0;
    for (uint32_t i = 0; i < count; i++) {
        CostRecord record;
        record.name.name = wire_u64(&reader);
        record.name.path = wire_u64(&reader);
        record.name.folder = wire_u32(&reader);
        record.name.arch = wire_u32(&reader);
        record.milliseconds = wire_u32(&reader);
        record.kilobytes = wire_u32(&reader);
        if (!reader.damaged)
            VEC_PUSH(arena, &table->records, record);
    }
    for (size_t i = 0; i < table->unsaved.count; i++)
        apply(arena, &table->records, table->unsaved.items[i]);
    return whole;
}

static void encode(Buffer *out, const CostRecords *records)
{
    wire_put_u32(out, COSTS_VERSION);
    wire_put_u32(out, (uint32_t)records->count);
    for (size_t i = 0; i < records->count; i++) {
        const CostRecord *record = &records->items[i];
        wire_put_u64(out, record->name.name);
        wire_put_u64(out, record->name.path);
        wire_put_u32(out, record->name.folder);
        wire_put_u32(out, record->name.arch);
        wire_put_u32(out, record->milliseconds);
        wire_put_u32(out, record->kilobytes);
    }
    checksum_seal(out);
}

void cost_table_load(Arena *arena, CostTable *table)
{
    Buffer content = {0};
    SharedFile file;
    // Reading needs no lock, and so no right to write, unless a writer was at work just then.
    if (table->path && file_read_start(table->path, FILE_LIMIT, &content, NULL) &&
        !decode(arena, table, buffer_bytes(&content)) &&
        shared_file_open(&file, table->path, LOCK_SECONDS)) {
        buffer_clear(&content);
        shared_file_read(&file, FILE_LIMIT, &content);
        shared_file_close(&file);
        decode(arena, table, buffer_bytes(&content));
    }
    buffer_free(&content);
}

void cost_table_observe(Arena *arena, CostTable *table, CostRecord observation)
{
    apply(arena, &table->records, observation);
    if (table->path)
        VEC_PUSH(arena, &table->unsaved, observation);
}

void cost_table_save(Arena *arena, CostTable *table)
{
    SharedFile file;
    if (table->unsaved.count && shared_file_open(&file, table->path, LOCK_SECONDS)) {
        Buffer content = {0};
        shared_file_read(&file, FILE_LIMIT, &content);
        decode(arena, table, buffer_bytes(&content));
        buffer_clear(&content);
        encode(&content, &table->records);
        shared_file_write(&file, buffer_bytes(&content));
        shared_file_close(&file);
        buffer_free(&content);
    }
    table->unsaved.count = 0;
}

static bool has_record(const CostRecords *records, CostName name)
{
    for (size_t i = 0; i < records->count; i++)
        if (same_name(records->items[i].name, name))
            return true;
    return false;
}

void cost_table_merge(Arena *arena, const char *path, Bytes theirs, Buffer *merged)
{
    SharedFile file;
    if (theirs.size > FILE_LIMIT || !shared_file_open(&file, path, LOCK_SECONDS))
        return;
    CostTable own = {0}, other = {0};
    Buffer content = {0};
    shared_file_read(&file, FILE_LIMIT, &content);
    decode(arena, &own, buffer_bytes(&content));
    decode(arena, &other, theirs);
    CostRecords all = {0};
    for (size_t i = 0; i < other.records.count; i++)
        if (!has_record(&own.records, other.records.items[i].name))
            VEC_PUSH(arena, &all, other.records.items[i]);
    bool gained = all.count > 0;
    for (size_t i = 0; i < own.records.count; i++)
        VEC_PUSH(arena, &all, own.records.items[i]);
    if (all.count > COST_TABLE_LIMIT)
        all = (CostRecords){all.items + all.count - COST_TABLE_LIMIT, .count = COST_TABLE_LIMIT};
    buffer_clear(&content);
    encode(&content, &all);
    if (gained)
        shared_file_write(&file, buffer_bytes(&content));
    shared_file_close(&file);
    if (merged && all.count)
        buffer_add_bytes(merged, buffer_bytes(&content));
    buffer_free(&content);
}
