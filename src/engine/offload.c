// Between a step and remote workers. The step waits for an idle core here and for a slot there at
// once, and the first result counts. So whatever a server does, this machine goes on working.
// docs/remote-execution.md has the rules.
#include "engine/internal.h"

#include "engine/cargo.h"
#include "format/quoting.h"
#include "os/clock.h"
#include "os/terminal.h"

#include <string.h>

// A shorter step is over before its files have travelled.
static const double SHORTEST_SECONDS = 0.5;

typedef enum OffloadState {
    OFFLOAD_NEW, // an idle core may take it first
    OFFLOAD_RESERVING,
    OFFLOAD_HELD, // there is no slot for it just now
    OFFLOAD_PACKING,
    OFFLOAD_SENT,
    OFFLOAD_QUEUED, // by the server's word
    OFFLOAD_EXECUTING,
    OFFLOAD_OVER, // it is left to this machine
} OffloadState;

typedef struct Offload {
    OffloadState state;
    size_t place; // among the engine's offloads, from 1; 0 if there is nothing to watch for
    uint64_t slot, request; // requests that wait for their reply
    bool filler;            // as the step's maker set it
    double seconds;         // that it should take
    double submitted;
    double since;          // its last change of state
    const char *complaint; // about a worker on which it failed
    Cargo cargo;
} Offload;

// Thousands may be held at once, so those are only counted, unless their patience can run out.
static void set_state(Step *step, OffloadState state)
{
    Offload *offload = step->offload;
    Engine *engine = step->engine;
    engine->offloads_held -= offload->state == OFFLOAD_HELD;
    engine->offloads_held += state == OFFLOAD_HELD;
    offload->state = state;
    offload->since = clock_seconds();
    bool watched = state != OFFLOAD_OVER && (state != OFFLOAD_HELD || !step->runner_data);
    if (watched && !offload->place) {
        VEC_PUSH(&engine->arena, &engine->offloads, step);
        offload->place = engine->offloads.count;
    } else if (!watched && offload->place) {
        Step *last = engine->offloads.items[--engine->offloads.count];
        engine->offloads.items[offload->place - 1] = last;
        last->offload->place = offload->place;
        offload->place = 0;
    }
}

// A spare command takes only a core that nothing else wants.
static void queue_here(Step *step, bool spare)
{
    bool filler = spare || step->offload->filler;
    if (step->attempts || (step->runner_data && step->filler == filler))
        return;
    Runner *runner = engine_runner(step->engine);
    runner_cancel(runner, step);
    step->filler = filler;
    runner_submit(runner, step);
}

static void withdraw(Step *step)
{
    Offload *offload = step->offload;
    Engine *engine = step->engine;
    if (offload->state == OFFLOAD_OVER)
        return;
    set_state(step, OFFLOAD_OVER);
    if (offload->request)
        remote_cancel(engine->remote, offload->request);
    if (offload->slot)
        remote_cancel(engine->remote, offload->slot);
    if (offload->cargo.awaited)
        step_cancel(offload->cargo.awaited);
}

static void keep_here(Step *step)
{
    withdraw(step);
    queue_here(step, false);
}

void offload_end(Step *step)
{
    const Offload *offload = step->offload;
    if (!offload)
        return;
    withdraw(step);
    if (offload->complaint && step->phase == PHASE_RUNNING && !step->result.status)
        remote_tell(step->engine->remote, MESSAGE_BLAME, bytes_of(offload->complaint));
    step->offload = NULL;
}

static bool write_files(const Cargo *cargo, const ActionOutcome *outcome)
{
    bool written = outcome->files.count == cargo->destinations.count;
    for (size_t i = 0; written && i < outcome->files.count; i++)
        written = file_write(cargo->destinations.items[i], outcome->files.items[i], NULL);
    return written;
}

static void adopt(Step *step, const ActionOutcome *outcome)
{
    const Offload *offload = step->offload;
    runner_cancel(step->engine->runner, step);
    if (!write_files(&offload->cargo, outcome)) {
        withdraw(step);
        runner_submit(step->engine->runner, step); // it will say what is wrong
        return;
    }
    double waited = clock_seconds() - offload->since;
    double seconds = outcome->milliseconds ? outcome->milliseconds / 1e3 : waited;
    process_result_free(&step->result);
    step->result = (ProcessResult){.wall_seconds = waited, .cpu_seconds = seconds};
    buffer_add_bytes(&step->result.output, outcome->output);
    buffer_add_bytes(&step->result.messages, outcome->messages);
    step->started = offload->since;
    step->attempts = 1;
    step->remote = true;
    step->trail.queued = offload->submitted;
    step->trail.cores = 0;
    step->trail.claimed_memory = 0;
    // The wait includes the server's queue, so it only stands in for a time that nobody has taken.
    Costs *costs = engine_costs(step->engine);
    if (outcome->milliseconds || !costs_estimate(costs, step->identity).measured)
        costs_record(costs, step->identity, seconds, 0);
    phases_command_ended(step);
}

// A failure is never taken on a worker's word: it may lack memory, or be of another kind.
static void take_outcome(void *context, bool done, Bytes payload)
{
    Step *step = context;
    Offload *offload = step->offload;
    Arena *arena = step_arena(step);
    offload->request = 0;
    ActionOutcome outcome = {0};
    done = done && action_outcome_read(arena, payload, &outcome);
    if (done && outcome.status)
        offload->complaint =
            str_format(arena, "%s ended with status %d on a worker%s%.*s", step->identity.kind,
                       outcome.status, outcome.messages.size ? ": " : "",
                       (int)strcspn(outcome.messages.data, "\n"), outcome.messages.data);
    Cargo *cargo = &offload->cargo;
    if (done && !outcome.status && outcome.files.count == cargo->action.outputs.count &&
        cargo->accept(step, cargo, &outcome))
        adopt(step, &outcome);
    else
        keep_here(step);
}

static void hear_of_action(void *context, uint32_t news)
{
    Step *step = context;
    OffloadState state = news == STAGE_EXECUTING ? OFFLOAD_EXECUTING
                         : news == STAGE_QUEUED  ? OFFLOAD_QUEUED
                                                 : OFFLOAD_SENT;
    if (state == step->offload->state && news != STAGE_DELIVERED) // servers repeat themselves
        return;
    set_state(step, state);
    if (state == OFFLOAD_EXECUTING && !step->attempts)
        runner_cancel(step->engine->runner, step);
}

static void pack(Step *step, StepPacker *packer)
{
    Offload *offload = step->offload;
    Cargo *cargo = &offload->cargo;
    cargo->awaited = NULL;
    if (step->attempts || !packer(step, cargo)) {
        keep_here(step);
        return;
    }
    set_state(step, cargo->awaited ? OFFLOAD_PACKING : OFFLOAD_SENT);
    if (cargo->awaited)
        return;
    if (step->engine->options.verbose)
        terminal_say("remote: %s", quote_command(step_arena(step), step->command.arguments));
    Buffer payload = {0};
    action_write(&payload, &cargo->action);
    offload->request = remote_ask(step->engine->remote, MESSAGE_EXECUTE, buffer_bytes(&payload),
                                  take_outcome, step);
    remote_listen(step->engine->remote, offload->request, hear_of_action);
    buffer_free(&payload);
}

static void hear_of_slot(void *context, uint32_t news)
{
    Step *step = context;
    bool waits_for_workers = step->engine->options.settings->remote_first;
    if (news == STAGE_GRANTED) {
        if (step->runner_data)
            queue_here(step, true);
        pack(step, step->pack);
        return;
    }
    if (news == STAGE_DOWN || !waits_for_workers)
        queue_here(step, false);
    set_state(step, OFFLOAD_HELD);
}

static void lose_slot(void *context, bool done, Bytes payload)
{
    (void)done, (void)payload;
    Step *step = context;
    step->offload->slot = 0;
    keep_here(step);
}

static void reserve(Step *step)
{
    Offload *offload = step->offload;
    Remote *remote = engine_remote(step->engine);
    if (!remote) {
        keep_here(step);
        return;
    }
    double urgency = offload->filler ? 0 : 1 + 10 * (offload->seconds + step->after_seconds);
    Buffer payload = {0};
    wire_put_u32(&payload, urgency < 1e9 ? (uint32_t)urgency : 1000000000);
    offload->slot = remote_ask(remote, MESSAGE_RESERVE, buffer_bytes(&payload), lose_slot, step);
    remote_listen(remote, offload->slot, hear_of_slot);
    buffer_free(&payload);
    set_state(step, OFFLOAD_RESERVING);
}

bool offload_submit(Step *step)
{
    Engine *engine = step->engine;
    const Settings *settings = engine->options.settings;
    if (!step->pack || !settings->remote_exec || settings->disabled || step->reason)
        return false;
    double seconds = costs_estimate(engine_costs(engine), step->identity).seconds;
    if (seconds < SHORTEST_SECONDS && !settings->remote_first)
        return false;
    Offload *offload = step->offload = ARENA_NEW(step_arena(step), Offload);
    *offload = (Offload){.filler = step->filler, .seconds = seconds};
    set_state(step, OFFLOAD_NEW);
    engine_runner(engine);
    offload->submitted = clock_seconds();
    if (!settings->remote_first)
        queue_here(step, true);
    return true;
}

static bool has_packed_part(const Offload *offload)
{
    return offload->state == OFFLOAD_PACKING && offload->cargo.awaited->phase == PHASE_DONE;
}

// Unless the server says that no worker has begun.
static bool may_be_running(const Offload *offload)
{
    return offload->state == OFFLOAD_SENT || offload->state == OFFLOAD_EXECUTING;
}

static void tend(Step *step, double now)
{
    Offload *offload = step->offload;
    double patience = 2 * offload->seconds + step->engine->options.settings->remote_timeout;
    if (step->attempts && !may_be_running(offload))
        withdraw(step);
    else if (offload->state == OFFLOAD_NEW)
        reserve(step);
    else if (has_packed_part(offload) && step_succeeded(offload->cargo.awaited))
        pack(step, offload->cargo.resume);
    else if (has_packed_part(offload))
        keep_here(step);
    else if (!step->runner_data && now > offload->since + patience)
        queue_here(step, true);
}

void offload_tend(Engine *engine)
{
    double now = engine->offloads.count ? clock_seconds() : 0;
    for (size_t i = 0; i < engine->offloads.count;) {
        Step *step = engine->offloads.items[i];
        tend(step, now);
        i += step->offload->place != 0; // else another has taken its place
    }
}

bool offload_is_due(const Engine *engine)
{
    for (size_t i = 0; i < engine->offloads.count; i++) {
        const Offload *offload = engine->offloads.items[i]->offload;
        if (offload->state == OFFLOAD_NEW || has_packed_part(offload))
            return true;
    }
    return false;
}

unsigned offload_count_running(const Engine *engine)
{
    unsigned count = 0;
    for (size_t i = 0; i < engine->offloads.count; i++) {
        const Step *step = engine->offloads.items[i];
        count += may_be_running(step->offload) && !step->attempts;
    }
    return count;
}

size_t offload_appetite(const Engine *engine, RunnerLoad load)
{
    if (engine->offloads_held)
        return 0;
    size_t wanted = load.cores;
    for (size_t i = 0; i < engine->offloads.count; i++) {
        const Step *step = engine->offloads.items[i];
        wanted += step->runner_data && !step->attempts; // it waits here only as a spare
    }
    return engine->offloads.count && wanted > load.waiting ? wanted - load.waiting : 0;
}
