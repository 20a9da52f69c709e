#include "network/downloads.h"

#include "base/map.h"
#include "network/calls.h"
#include "network/read_ahead.h"
#include "remote/entry.h"

#include <stdlib.h>

enum {
    MOST_BYTES_AHEAD = 64 << 20, // of entries that nobody has asked for yet
    LARGEST_BLOB_AHEAD = 16 << 20
};

// An entry or a blob.
typedef struct Download {
    Call call;
    Digest name; // the key, or the digest of the output
    VEC(Request *) waiting;
    bool arrived;          // an entry that was read ahead, and waits to be asked for
    bool awaited_in_order; // a launcher has asked for it
    Arena arena;
} Download;

// A MESSAGE_FETCH.
typedef struct Fetch {
    size_t missing;
    bool failed;
} Fetch;

static struct {
    Arena arena;
    Store *store;
    Map entries, blobs; // by name
    size_t bytes_ahead;
} downloads;

static Download *find(const Map *map, Digest name)
{
    return map_get_bytes(map, digest_bytes(&name));
}

static Download *add(Map *map, Digest name)
{
    Download *download = heap_alloc(sizeof *download);
    download->name = name;
    map_put_bytes(&downloads.arena, map,
                  digest_bytes(arena_copy(&downloads.arena, &name, sizeof name)), download);
    return download;
}

static void discard(Map *map, Download *download)
{
    map_put_bytes(&downloads.arena, map, digest_bytes(&download->name), NULL);
    if (download->arrived)
        downloads.bytes_ahead -= download->call.wire.received.size;
    buffer_free(&download->call.wire.received);
    arena_free(&download->arena);
    free(download);
}

static void count_down(Request *request, bool done)
{
    Fetch *fetch = request->context;
    fetch->failed |= !done;
    if (--fetch->missing)
        return;
    request_reply(request, !fetch->failed, bytes_of(""));
    free(fetch);
}

static void blob_ended(Call *call, Answer answer)
{
    Download *download = call->context;
    Bytes file = buffer_bytes(&call->wire.received);
    bool sound = answer == ANSWER_DONE && store_blob_is_sound(download->name, file);
    if (answer == ANSWER_DONE && !sound)
        calls_report_damage();
    bool stored = sound && store_put_blob_file(downloads.store, download->name, file);
    for (size_t i = 0; i < download->waiting.count; i++)
        count_down(download->waiting.items[i], stored);
    discard(&downloads.blobs, download);
}

// NULL if the local cache has it.
static Download *want_blob(EntryBlob blob, Urgency urgency)
{
    Download *download = find(&downloads.blobs, blob.content);
    if (download && urgency == URGENCY_AWAITED)
        calls_hurry(&download->call);
    if (download || store_has_blob(downloads.store, blob.content))
        return download;
    download = add(&downloads.blobs, blob.content);
    download->call =
        (Call){{GET_BLOB, blob.file, .size = blob.size}, urgency, blob_ended, .context = download};
    calls_submit(&download->call);
    return download;
}

void downloads_fetch(Request *request)
{
    Arena arena = {0};
    WireReader reader = {.rest = request->payload};
    EntryResult wanted = entry_read_result(&arena, &reader);
    Fetch *fetch = request->context = heap_alloc(sizeof *fetch);
    fetch->missing = 1;
    for (size_t i = 0; i < wanted.blobs.count; i++) {
        bool possible = wanted.blobs.items[i].size <= STORE_BLOB_LIMIT;
        Download *download = possible ? want_blob(wanted.blobs.items[i], URGENCY_AWAITED) : NULL;
        fetch->failed |= !possible;
        if (download) {
            fetch->missing++;
            VEC_PUSH(&download->arena, &download->waiting, request);
        }
    }
    count_down(request, !reader.damaged);
    arena_free(&arena);
}

static void fetch_likely_outputs(const Entry *entry)
{
    for (size_t i = 0; entry->results.count && i < entry->results.items[0].blobs.count; i++)
        if (entry->results.items[0].blobs.items[i].size <= LARGEST_BLOB_AHEAD)
            want_blob(entry->results.items[0].blobs.items[i], URGENCY_LIKELY);
}

static void entry_ended(Call *call, Answer answer)
{
    Download *download = call->context;
    Bytes bytes = buffer_bytes(&call->wire.received);
    Entry entry;
    bool found = answer == ANSWER_DONE && entry_read(&download->arena, bytes, &entry);
    if (answer == ANSWER_DONE && !found)
        calls_report_damage();
    if (found && download->awaited_in_order)
        read_ahead_note_hit(download->name, entry.list);
    if (found && !download->waiting.count && downloads.bytes_ahead < MOST_BYTES_AHEAD) {
        download->arrived = true;
        downloads.bytes_ahead += bytes.size;
        fetch_likely_outputs(&entry);
        arena_free(&download->arena);
        return;
    }
    for (size_t i = 0; i < download->waiting.count; i++)
        request_reply(download->waiting.items[i], found, found ? bytes : bytes_of(""));
    discard(&downloads.entries, download);
}

static Download *want_entry(Digest key, Urgency urgency)
{
    Download *download = add(&downloads.entries, key);
    download->call = calls_get_entry(calls_entry_name("result", digest_bytes(&key)), urgency,
                                     entry_ended, download);
    calls_submit(&download->call);
    return download;
}

static bool read_entry_ahead(Digest key)
{
    if (find(&downloads.entries, key) || store_has_results(downloads.store, key))
        return false;
    if (downloads.bytes_ahead < MOST_BYTES_AHEAD)
        want_entry(key, URGENCY_POSSIBLE);
    return true;
}

void downloads_look_up(Request *request)
{
    WireReader reader = {.rest = request->payload};
    Digest key = wire_digest(&reader);
    bool in_order = wire_u32(&reader) != 0;
    Download *download = find(&downloads.entries, key);
    if (!download)
        download = want_entry(key, URGENCY_AWAITED);
    download->awaited_in_order |= in_order;
    VEC_PUSH(&download->arena, &download->waiting, request);
    if (in_order)
        read_ahead_note_key(key);
    if (download->arrived)
        entry_ended(&download->call, ANSWER_DONE);
    else
        calls_hurry(&download->call);
}

void downloads_forget(Digest key)
{
    Download *download = find(&downloads.entries, key);
    if (download && download->arrived)
        discard(&downloads.entries, download);
}

void downloads_open(Store *store)
{
    downloads.store = store;
    read_ahead_open(read_entry_ahead);
}

void downloads_close(void)
{
    for (size_t i = 0; i < downloads.entries.capacity; i++) {
        Download *download = downloads.entries.slots[i].value;
        if (download)
            buffer_free(&download->call.wire.received);
        free(download);
    }
    read_ahead_close();
    arena_free(&downloads.arena);
}
