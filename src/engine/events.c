// What the engine tells the outside about steps: journal, counters, costs and progress.
#include "engine/internal.h"

#include "journal/journal.h"
#include "os/clock.h"
#include "os/runtime.h"

#include <stdlib.h>

static const double PROGRESS_INTERVAL = 0.1;
// An estimate looks at every step, so a larger build gets one less often.
static const double ESTIMATE_INTERVAL_PER_STEP = 50e-6;
static const size_t LONGEST_MESSAGE = 4000;

void engine_count(Engine *engine, const char *group, const char *name)
{
    Buffer full = {0};
    buffer_format(&full, "%s.%s", group, name);
    counters_add(&engine->arena, &engine->counters, buffer_text(&full), 1);
    buffer_free(&full);
}

static void count(Step *step)
{
    Engine *engine = step->engine;
    bool plain = step->level && str_equal(step->level, "plain");
    if (step->level && step->outcome == OUTCOME_FAILED && !plain)
        engine_count(engine, "compiles", "failed");
    else if (step->level)
        engine_count(engine, "compiles", step->level);
    if (step->level && step->reason)
        engine_count(engine, plain ? "plain" : "unstored", step->reason);
    if (step->remote && step->outcome == OUTCOME_HIT)
        engine_count(engine, "remote", step->level ? "object" : "step");
    if (step->verdict)
        engine_count(engine, "verified", step->verdict);
    if (!step->parent && step->saved_seconds > 0)
        counters_add(&engine->arena, &engine->counters, "saved.milliseconds",
                     (int64_t)(step->saved_seconds * 1000));
}

void events_begin(Step *step)
{
    Engine *engine = step->engine;
    if (!engine->options.journal_path)
        return;
    // Launchers share a journal and know nothing of each other, so each counts from a random place.
    if (!engine->last_id)
        engine->last_id = runtime_unique_number() >> 12;
    step->trail.id = ++engine->last_id;
    if (step->parent)
        events_follow(step, step->parent);
}

void events_follow(Step *step, const Step *earlier)
{
    for (size_t i = 0; i < earlier->trail.after.count; i++)
        VEC_PUSH(step_lasting_arena(step), &step->trail.after, earlier->trail.after.items[i]);
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void drop_repeats(JournalIds *ids)
{
    if (ids->count < 2)
        return;
    qsort(ids->items, ids->count, sizeof *ids->items, compare_ids);
    size_t kept = 1;
    for (size_t i = 1; i < ids->count; i++)
        if (ids->items[i] != ids->items[kept - 1])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}

// From here on the step's own event stands for all that came before it. A step with no event hands
// on what came before it instead, so that no edge is lost.
static void take_place_in_graph(Step *step)
{
    StepTrail *trail = &step->trail;
    if (!trail->id || trail->placed)
        return;
    drop_repeats(&trail->after);
    trail->placed = true;
    trail->needs = trail->after;
    trail->after = (JournalIds){0};
    VEC_PUSH(step_lasting_arena(step), &trail->after, trail->id);
}

void events_command_ended(Step *step)
{
    if (step->attempts)
        take_place_in_graph(step);
}

static uint64_t output_bytes(const Step *step)
{
    bool wanted = step->identity.arch && step->outputs.count && step_succeeded(step);
    return wanted ? file_info(step->outputs.items[0].path).stamp.size : 0;
}

static const char *failure_message(Step *step)
{
    const Buffer *text = &step->result.messages;
    if (step->outcome != OUTCOME_FAILED || step->parent || !text->size)
        return NULL;
    return str_shorten(step_arena(step), buffer_text(text), LONGEST_MESSAGE);
}

static void add_to_journal(Step *step)
{
    static const char *const OUTCOMES[] = {[OUTCOME_HIT] = "hit",
                                           [OUTCOME_RAN] = "ran",
                                           [OUTCOME_FAILED] = "failed",
                                           [OUTCOME_CANCELLED] = "cancelled"};
    bool executed = step->attempts > 0;
    const StepTrail *trail = &step->trail;
    take_place_in_graph(step);
    JournalEvent event = {
        .kind = step->identity.kind,
        .unit = step->identity.unit,
        .arch = step->identity.arch,
        .variant = step->variant,
        .outcome = OUTCOMES[step->outcome],
        .level = step->level,
        .reason = step->reason,
        .note = step->note,
        .verdict = step->verdict,
        .why = step->why,
        .message = failure_message(step),
        .nested = step->parent != NULL,
        .executed = executed,
        .remote = step->remote,
        .hosting = executed && step->command.is_build,
        .start = step->started > 0 ? step->started : clock_seconds(),
        .cpu_seconds = step->result.cpu_seconds + step->parts_seconds,
        .parts_seconds = executed ? step->parts_seconds : 0,
        .saved_seconds = step->saved_seconds,
        .peak_memory = step->result.peak_memory,
        .cache_bytes = step->cache_bytes,
        .output_bytes = output_bytes(step),
        .attempts = step->attempts,
        .id = trail->id,
        .root = step->parent ? step_root(step)->trail.id : 0,
        .needs = trail->needs,
        .queued_seconds = executed && trail->queued > 0 ? step->started - trail->queued : 0,
        .lost_seconds = trail->lost_seconds,
        .cores = trail->cores,
        .claimed_memory = trail->claimed_memory,
        .budget_cores = trail->budget_cores,
        .budget_memory = trail->budget_memory,
    };
    event.wall_seconds = executed ? step->result.wall_seconds : clock_seconds() - event.start;
    journal_encode(&step->engine->journal, &event);
}

void events_record(Step *step)
{
    Engine *engine = step->engine;
    drop_repeats(&step->trail.after);
    if (engine->options.dry_run || step->outcome == OUTCOME_FRESH)
        return;
    if (step->outcome != OUTCOME_CANCELLED)
        count(step);
    // The runner learns what commands cost. This is the sum that decides which unit opens first.
    if (step->open && step->outcome == OUTCOME_RAN && !step->attempts)
        costs_record(engine_costs(engine), step->identity,
                     step->parts_seconds + step->saved_seconds, 0);
    // Parts that only group others, and the probe that every miss repeats, would drown the rest.
    bool eventful = step->attempts > 0 ||
                    (step->outcome == OUTCOME_HIT && !str_equal(step->identity.kind, "probe"));
    if (engine->options.journal_path && (eventful || !step->parent))
        add_to_journal(step);
}

void events_flush(Engine *engine)
{
    if (engine->journal.size)
        file_append(engine->options.journal_path, buffer_bytes(&engine->journal), NULL);
    buffer_clear(&engine->journal);
}

static double seconds_left(Engine *engine, unsigned cores)
{
    double now = clock_seconds();
    double total = 0;
    double longest = 0;
    for (size_t i = 0; i < engine->steps.count; i++) {
        Step *step = engine->steps.items[i];
        if (step->phase == PHASE_DONE)
            continue;
        if (step->expected_seconds == 0 || i % 64 == engine->progress_round % 64)
            step->expected_seconds = costs_estimate(engine_costs(engine), step->identity).seconds;
        double left = step->expected_seconds - step->parts_seconds - step->saved_seconds;
        if (step->phase == PHASE_RUNNING && step->started > 0)
            left -= now - step->started;
        for (size_t p = 0; p < step->parts.count; p++)
            if (step->parts.items[p]->phase == PHASE_RUNNING && step->parts.items[p]->started > 0)
                left -= now - step->parts.items[p]->started;
        total += left > 0 ? left : 0;
        if (!step->expands && left > longest)
            longest = left;
    }
    engine->progress_round++;
    total /= cores ? cores : 1;
    return total > longest ? total : longest;
}

void events_show_progress(Engine *engine)
{
    double now = clock_seconds();
    if (!engine->options.on_progress || !engine->runner ||
        now - engine->progress_shown < PROGRESS_INTERVAL)
        return;
    engine->progress_shown = now;
    RunnerLoad load = runner_load(engine->runner);
    unsigned remote = offload_count_running(engine);
    if (now >= engine->estimate_due) {
        engine->seconds_left = seconds_left(engine, load.cores + remote);
        engine->estimate_due = now + ESTIMATE_INTERVAL_PER_STEP * (double)engine->steps.count;
    }
    EngineProgress progress = {engine->done, engine->steps.count, load.running + remote,
                               engine->seconds_left, load.latest};
    engine->options.on_progress(engine->options.context, &progress);
}
