// Between a step and the remote cache. A local miss asks for its key's entry, judges the facts
// here, and has the outputs brought into the local cache. Other steps go on meanwhile.
#include "engine/internal.h"

#include "remote/entry.h"

typedef enum SharingStage {
    STAGE_ENTRY,
    STAGE_OUTPUTS,
    STAGE_COSTS
} SharingStage;

typedef struct Sharing {
    SharingStage stage; // what it has asked for
    uint64_t request;   // while it waits for the reply
    bool done;          // the reply
    Bytes payload;
    StoredResult found;
} Sharing;

Remote *engine_remote(Engine *engine)
{
    if (!engine->remote_tried && !engine->options.dry_run)
        engine->remote = remote_open(engine->options.settings);
    engine->remote_tried = true;
    return engine->remote;
}

// A step with no roots asks about this machine, as a probe does.
static bool is_shared(const Step *step)
{
    return step->engine->options.settings->remote_cache && step->roots && !step->unshared &&
           engine_remote(step->engine);
}

static void take_reply(void *context, bool done, Bytes payload)
{
    Step *step = context;
    Sharing *sharing = step->sharing;
    sharing->request = 0;
    sharing->done = done;
    sharing->payload =
        (Bytes){arena_copy(step_arena(step), payload.data, payload.size), payload.size};
    step_wake(step);
}

// Frees the payload.
static void ask(Step *step, SharingStage stage, MessageKind kind, Buffer *payload)
{
    step->sharing->stage = stage;
    step->sharing->request =
        remote_ask(step->engine->remote, kind, buffer_bytes(payload), take_reply, step);
    buffer_free(payload);
    step->phase = PHASE_SHARED_LOOKUP;
    step->waiting++;
}

bool sharing_look_up(Step *step)
{
    if (!is_shared(step))
        return false;
    step->sharing = ARENA_NEW(step_arena(step), Sharing);
    Buffer payload = {0};
    wire_put_digest(&payload, step->digest);
    // `build` asks for all its keys at once. A launcher is one of many that come a few at a time.
    wire_put_u32(&payload, !step->parent && !step->remembered);
    ask(step, STAGE_ENTRY, MESSAGE_LOOK_UP, &payload);
    return true;
}

// Costs decide the order of work, and whether a fingerprint is worth looking for.
static void give_up(Step *step)
{
    step->phase = PHASE_MISSED;
    if (step->parent)
        return;
    Buffer payload = {0};
    wire_put_u32(&payload, costs_table_of(step->identity));
    ask(step, STAGE_COSTS, MESSAGE_COSTS, &payload);
}

static void restore(Step *step)
{
    if (!reuse_restore_result(step, &step->sharing->found)) {
        give_up(step);
        return;
    }
    store_put(&step->engine->store, step->digest, step->roots, &step->sharing->found);
    step->restored = step->remote = true;
    step->phase = PHASE_CHECK;
}

static void fetch_outputs(Step *step, const EntryResult *result)
{
    EntryResult wanted = {.record = bytes_of("")};
    for (size_t i = 0; i < result->blobs.count; i++)
        if (!store_has_blob(&step->engine->store, result->blobs.items[i].content))
            VEC_PUSH(step_arena(step), &wanted.blobs, result->blobs.items[i]);
    if (!wanted.blobs.count) {
        restore(step);
        return;
    }
    Buffer payload = {0};
    entry_write_result(&payload, &wanted);
    ask(step, STAGE_OUTPUTS, MESSAGE_FETCH, &payload);
}

static void judge_entry(Step *step)
{
    Sharing *sharing = step->sharing;
    Entry entry;
    entry_read(step_arena(step), sharing->payload, &entry);
    for (size_t i = 0; i < entry.results.count; i++) {
        if (store_import(step_arena(step), entry.results.items[i].record, step->digest, step->roots,
                         step->engine->files, &sharing->found) &&
            sharing->found.outputs.count == step->outputs.count) {
            fetch_outputs(step, &entry.results.items[i]);
            return;
        }
    }
    give_up(step);
}

void sharing_advance(Step *step)
{
    const Sharing *sharing = step->sharing;
    if (sharing->stage == STAGE_COSTS) {
        if (sharing->done)
            costs_reload(engine_costs(step->engine), step->identity);
        step->phase = PHASE_MISSED;
    } else if (!sharing->done) {
        give_up(step);
    } else if (sharing->stage == STAGE_ENTRY) {
        judge_entry(step);
    } else {
        restore(step);
    }
}

void sharing_cancel(Step *step)
{
    if (step->sharing && step->sharing->request)
        remote_cancel(step->engine->remote, step->sharing->request);
    step->sharing = NULL;
}

void sharing_upload(Step *step, Digest key, const StoredResult *result)
{
    if (step->engine->options.settings->remote_read_only || !is_shared(step))
        return;
    Buffer payload = {0};
    Buffer record = {0};
    wire_put_digest(&payload, key);
    if (result) {
        EntryResult shared = {.facts = store_export(&record, key, step->roots, result)};
        shared.record = buffer_bytes(&record);
        for (size_t i = 0; i < result->outputs.count; i++)
            VEC_PUSH(step_arena(step), &shared.blobs,
                     (EntryBlob){.content = result->outputs.items[i].digest});
        wire_put_u32(&payload, result->facts.count > 0);
        entry_write_result(&payload, &shared);
    }
    remote_tell(step->engine->remote, MESSAGE_UPLOAD, buffer_bytes(&payload));
    buffer_free(&record);
    buffer_free(&payload);
}
