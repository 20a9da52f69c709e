#include "network/shared_costs.h"

#include "base/path.h"
#include "network/calls.h"
#include "network/uploads.h"
#include "store/costs.h"

typedef struct Table {
    Call call;
    bool asked, arrived;
} Table;

static struct {
    Arena arena;
    const char *folder;
    Table tables[COSTS_TABLES];
    VEC(Request *) waiting;
    size_t publishing;
} shared;

static unsigned number_of(const Call *call)
{
    return (unsigned)((const Table *)call->context - shared.tables);
}

static unsigned number_asked_by(const Request *request)
{
    return wire_u32(&(WireReader){.rest = request->payload}) % COSTS_FAMILIES;
}

static void answer_waiting(void)
{
    for (size_t i = shared.waiting.count; i-- > 0;) {
        Request *request = shared.waiting.items[i];
        if (shared.tables[COSTS_FAMILIES].arrived &&
            shared.tables[number_asked_by(request)].arrived) {
            shared.waiting.items[i] = shared.waiting.items[--shared.waiting.count];
            request_reply(request, true, bytes_of(""));
        }
    }
}

static void fetched(Call *call, Answer answer)
{
    if (answer == ANSWER_DONE)
        costs_merge(shared.folder, number_of(call), buffer_bytes(&call->wire.received), NULL);
    buffer_free(&call->wire.received);
    shared.tables[number_of(call)].arrived = true;
    answer_waiting();
}

static void get_table(unsigned number, Urgency urgency, void (*ended)(Call *, Answer))
{
    Table *table = &shared.tables[number];
    Digest name = calls_entry_name("costs", bytes_of(str_format(&shared.arena, "%u", number)));
    table->asked = true;
    table->call = calls_get_entry(name, urgency, ended, table);
    calls_submit(&table->call);
}

void shared_costs_fetch(Request *request)
{
    const unsigned numbers[] = {number_asked_by(request), COSTS_FAMILIES};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!shared.tables[numbers[i]].asked)
            get_table(numbers[i], URGENCY_AWAITED, fetched);
    VEC_PUSH(&shared.arena, &shared.waiting, request);
    answer_waiting();
}

// Others may have added to it during this build.
static void fetched_again(Call *call, Answer answer)
{
    Bytes theirs = answer == ANSWER_DONE ? buffer_bytes(&call->wire.received) : bytes_of("");
    Buffer merged = {0};
    if (answer != ANSWER_FAILED)
        costs_merge(shared.folder, number_of(call), theirs, &merged);
    if (merged.size && !bytes_equal(buffer_bytes(&merged), theirs))
        uploads_put(call->wire.name, &merged);
    buffer_free(&merged);
    buffer_free(&call->wire.received);
    shared.publishing--;
}

void shared_costs_publish(void)
{
    for (unsigned i = 0; calls_can(PUT_ENTRY) && i < COSTS_TABLES; i++) {
        if (shared.tables[i].arrived) {
            shared.publishing++;
            get_table(i, URGENCY_UPLOAD, fetched_again);
        }
    }
}

bool shared_costs_are_published(void)
{
    return !shared.publishing;
}

void shared_costs_open(const Store *store)
{
    shared.folder = path_join(&shared.arena, store->folder, "costs");
}

void shared_costs_close(void)
{
    arena_free(&shared.arena);
}
