// What the engine tells the outside about steps: journal, counters, costs and progress.
#include "engine/internal.h"

#include "journal/journal.h"
#include "os/clock.h"

static const double PROGRESS_INTERVAL = 0.1;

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
    if (step->verdict)
        engine_count(engine, "verified", step->verdict);
    if (!step->parent && step->saved_seconds > 0)
        counters_add(&engine->arena, &engine->counters, "saved.milliseconds",
                     (int64_t)(step->saved_seconds * 1000));
}

static void add_to_journal(Step *step)
{
    static const char *const OUTCOMES[] = {[OUTCOME_HIT] = "hit",
                                           [OUTCOME_RAN] = "ran",
                                           [OUTCOME_FAILED] = "failed",
                                           [OUTCOME_CANCELLED] = "cancelled"};
    bool executed = step->attempts > 0;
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
        .nested = step->parent != NULL,
        .executed = executed,
        .start = step->started > 0 ? step->started : clock_seconds(),
        .cpu_seconds = step->result.cpu_seconds + step->parts_seconds,
        .saved_seconds = step->saved_seconds,
        .peak_memory = step->result.peak_memory,
        .cache_bytes = step->cache_bytes,
        .attempts = step->attempts,
    };
    event.wall_seconds = executed ? step->result.wall_seconds : clock_seconds() - event.start;
    journal_encode(&step->engine->journal, &event);
}

void events_record(Step *step)
{
    Engine *engine = step->engine;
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
    EngineProgress progress = {engine->done, engine->steps.count, load.running,
                               seconds_left(engine, load.cores), load.latest};
    engine->options.on_progress(engine->options.context, &progress);
}
