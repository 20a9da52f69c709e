#include "network/uploads.h"

#include "network/calls.h"
#include "network/downloads.h"
#include "network/read_ahead.h"
#include "remote/entry.h"

#include <stdlib.h>

// The others wait on the disk, in the local cache.
enum {
    MOST_AT_ONCE = 16,
    MOST_BYTES_AT_ONCE = 128 << 20
};

typedef struct Upload {
    Arena arena;
    Request *request; // NULL for a bare entry
    Entry entry;
    Call get, put;
    Buffer content; // for `put`
    size_t waiting; // calls before `put`
    size_t bytes;
    bool failed;
    struct Upload *next;
} Upload;

typedef struct BlobUpload {
    Call call;
    Buffer file;
    Upload *upload;
} BlobUpload;

static struct {
    Store *store;
    Upload *first, *last; // not yet begun
    size_t active, bytes;
    bool began, starting;
} uploads;

static void start_waiting(void);

static void finish(Upload *upload)
{
    uploads.active--;
    uploads.bytes -= upload->bytes;
    if (upload->request)
        request_reply(upload->request, true, bytes_of(""));
    buffer_free(&upload->get.wire.received);
    buffer_free(&upload->put.wire.received);
    buffer_free(&upload->content);
    arena_free(&upload->arena);
    free(upload);
    start_waiting();
}

static void entry_ended(Call *call, Answer answer)
{
    (void)answer;
    finish(call->context);
}

static void put_content(Upload *upload)
{
    upload->put.wire.operation = PUT_ENTRY;
    upload->put.wire.content = buffer_bytes(&upload->content);
    upload->put.urgency = URGENCY_UPLOAD;
    upload->put.ended = entry_ended;
    upload->put.context = upload;
    calls_submit(&upload->put);
}

// A server may drop an entry that lacks one of its blobs, so only the newest result names its own.
static void name_blobs(Upload *upload, const EntryResult *result)
{
    BlobName *names = ARENA_ARRAY(&upload->arena, BlobName, result->blobs.count + 1);
    for (size_t i = 0; i < result->blobs.count; i++)
        names[i] = (BlobName){result->blobs.items[i].file, result->blobs.items[i].size};
    upload->put.wire.blobs = names;
    upload->put.wire.blob_count = result->blobs.count;
}

static void count_down(Upload *upload)
{
    if (--upload->waiting)
        return;
    if (upload->failed) {
        finish(upload);
        return;
    }
    if (upload->entry.results.count)
        name_blobs(upload, &upload->entry.results.items[0]);
    entry_write(&upload->content, &upload->entry);
    put_content(upload);
}

static void blob_ended(Call *call, Answer answer)
{
    BlobUpload *blob = call->context;
    buffer_free(&blob->file);
    buffer_free(&call->wire.received);
    blob->upload->failed |= answer != ANSWER_DONE;
    count_down(blob->upload);
}

static void put_blob(Upload *upload, EntryBlob *name)
{
    BlobUpload *blob = ARENA_NEW(&upload->arena, BlobUpload);
    if (!store_get_blob_file(uploads.store, name->content, &blob->file)) {
        buffer_free(&blob->file);
        upload->failed = true;
        return;
    }
    name->file = digest_of(buffer_bytes(&blob->file));
    name->size = blob->file.size;
    blob->upload = upload;
    blob->call = (Call){{PUT_BLOB, name->file, .content = buffer_bytes(&blob->file)},
                        URGENCY_UPLOAD,
                        blob_ended,
                        .context = blob};
    upload->waiting++;
    upload->bytes += name->size;
    uploads.bytes += name->size;
    calls_submit(&blob->call);
}

// Two machines that write one key at once may lose a result, which costs a hit.
static void keep_older_results(Call *call, Answer answer)
{
    Upload *upload = call->context;
    Entry older = {0};
    if (answer == ANSWER_DONE)
        entry_read(&upload->arena, buffer_bytes(&call->wire.received), &older);
    for (size_t i = 0; i < older.results.count; i++)
        if (!digest_equal(older.results.items[i].facts, upload->entry.results.items[0].facts))
            VEC_PUSH(&upload->arena, &upload->entry.results, older.results.items[i]);
    count_down(upload);
}

static void start(Upload *upload)
{
    WireReader reader = {.rest = upload->request->payload};
    Digest key = wire_digest(&reader);
    downloads_forget(key);
    upload->put.wire.name = calls_entry_name("result", digest_bytes(&key));
    upload->entry.list = read_ahead_own_name();
    upload->waiting = 1;
    upload->failed = !calls_can(PUT_ENTRY);
    if (reader.rest.size && !upload->failed) {
        bool has_facts = wire_u32(&reader) != 0;
        EntryResult result = entry_read_result(&upload->arena, &reader);
        upload->failed = reader.damaged;
        for (size_t i = 0; i < result.blobs.count && !upload->failed; i++)
            put_blob(upload, &result.blobs.items[i]);
        VEC_PUSH(&upload->arena, &upload->entry.results, result);
        if (has_facts) {
            upload->get =
                calls_get_entry(upload->put.wire.name, URGENCY_UPLOAD, keep_older_results, upload);
            upload->waiting++;
            calls_submit(&upload->get);
        }
    }
    count_down(upload);
}

static void start_waiting(void)
{
    if (uploads.starting)
        return;
    uploads.starting = true;
    while (uploads.first && uploads.active < MOST_AT_ONCE && uploads.bytes < MOST_BYTES_AT_ONCE) {
        Upload *upload = uploads.first;
        uploads.first = upload->next;
        uploads.active++;
        start(upload);
    }
    uploads.starting = false;
}

void uploads_add(Request *request)
{
    Upload *upload = heap_alloc(sizeof *upload);
    upload->request = request;
    *(uploads.first ? &uploads.last->next : &uploads.first) = upload;
    uploads.last = upload;
    uploads.began = true;
    start_waiting();
}

void uploads_put(Digest name, Buffer *content)
{
    Upload *upload = heap_alloc(sizeof *upload);
    upload->content = *content;
    *content = (Buffer){0};
    upload->put.wire.name = name;
    uploads.active++;
    put_content(upload);
}

void uploads_open(Store *store)
{
    uploads.store = store;
}

bool uploads_began(void)
{
    return uploads.began;
}

bool uploads_are_done(void)
{
    return !uploads.active && !uploads.first;
}
