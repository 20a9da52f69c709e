// The loop: advance what is ready, open more units while there is room, wait for a command.
#include "engine/internal.h"

#include "base/path.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/terminal.h"
#include "store/upkeep.h"

#include <stdlib.h>

// A long run of hits mustn't keep the cores from starting on the misses.
static const double LONGEST_SPELL_OF_LOOKUPS = 0.05;
static const double UPKEEP_INTERVAL = 10;

Engine *engine_new(const EngineOptions *options)
{
    Engine *engine = heap_alloc(sizeof *engine);
    const Settings *settings = options->settings;
    engine->options = *options;
    engine->store = store_open(&engine->arena, settings->cache, settings->compression);
    bool writes = !settings->disabled && !options->dry_run;
    engine->files =
        files_new(writes ? path_join(&engine->arena, engine->store.folder, "digests") : NULL);
    engine->state = options->state_path ? state_load(options->state_path) : NULL;
    engine->upkeep_done = clock_seconds();
    return engine;
}

Arena *engine_arena(Engine *engine)
{
    return &engine->arena;
}

const Settings *engine_settings(const Engine *engine)
{
    return engine->options.settings;
}

bool engine_is_dry_run(const Engine *engine)
{
    return engine->options.dry_run;
}

Files *engine_files(Engine *engine)
{
    return engine->files;
}

Costs *engine_costs(Engine *engine)
{
    if (!engine->costs)
        engine->costs = costs_open(engine->options.settings->disabled
                                       ? NULL
                                       : path_join(&engine->arena, engine->store.folder, "costs"));
    return engine->costs;
}

Runner *engine_runner(Engine *engine)
{
    if (!engine->runner)
        engine->runner =
            runner_new(engine->options.settings, engine_costs(engine), engine->options.verbose);
    return engine->runner;
}

static void keep_up(Engine *engine)
{
    const Settings *settings = engine->options.settings;
    engine->upkeep_done = clock_seconds();
    events_flush(engine);
    if (!settings->disabled)
        upkeep_settle(&engine->arena, &engine->store, &engine->counters, settings->cache_size);
}

static void warn_if_cache_is_small(Engine *engine)
{
    uint64_t limit = engine->options.settings->cache_size;
    if (engine->cache_bytes > limit && !engine->options.settings->journal)
        terminal_say("this build needs %s of cache and the limit is %s, so the next one will miss\n"
                     "  raise ARCHWAY_CACHE_SIZE",
                     size_text(&engine->arena, engine->cache_bytes),
                     size_text(&engine->arena, limit));
}

static void release_retired(Engine *engine)
{
    for (size_t i = 0; i < engine->retired.count; i++)
        step_release(engine->retired.items[i]);
    engine->retired.count = 0;
}

static void cancel_all(Engine *engine)
{
    while (engine->cancelled < engine->steps.count)
        step_cancel(engine->steps.items[engine->cancelled++]);
    engine->gated.count = 0;
}

void engine_free(Engine *engine)
{
    engine->options.on_finished = NULL;
    for (size_t i = 0; i < engine->steps.count; i++)
        key_free(&engine->steps.items[i]->key);
    release_retired(engine);
    if (engine->runner)
        runner_free(engine->runner);
    if (engine->remote)
        remote_close(engine->remote);
    if (engine->costs)
        costs_close(engine->costs);
    if (engine->state && !engine->options.dry_run)
        state_save(engine->state);
    if (engine->state)
        state_free(engine->state);
    keep_up(engine);
    warn_if_cache_is_small(engine);
    if (engine->scratch) {
        folder_remove_tree(engine->scratch, NULL);
        process_remove_at_death(NULL);
    }
    files_free(engine->files);
    buffer_free(&engine->journal);
    arena_free(&engine->arena);
    free(engine);
}

static bool must_stop(const Engine *engine)
{
    return process_stop_signal() || (engine->failed && !engine->options.keep_going);
}

static bool has_ready(const Engine *engine)
{
    return engine->next_ready < engine->ready.count;
}

static void advance_ready(Engine *engine, double until)
{
    for (size_t turns = 1; has_ready(engine); turns++) {
        Step *step = engine->ready.items[engine->next_ready++];
        step->queued = false;
        phases_advance(step);
        if (must_stop(engine))
            cancel_all(engine);
        if (turns % 16 == 0 && clock_seconds() > until)
            return;
    }
    engine->ready.count = engine->next_ready = 0;
    release_retired(engine);
}

// The costliest comes last, where it is taken from.
static int compare_gated(const void *a, const void *b)
{
    const GatedStep *first = a;
    const GatedStep *second = b;
    if (first->seconds != second->seconds)
        return first->seconds < second->seconds ? -1 : 1;
    return (first->order < second->order) - (first->order > second->order);
}

// An open unit holds megabytes of scratch files per architecture, so open only enough to keep the
// cores busy: a few per core, and more while heavy ones wait for memory and leave cores idle.
static void open_units(Engine *engine)
{
    if (!engine->gated.count)
        return;
    RunnerLoad load = runner_load(engine_runner(engine));
    size_t room = 2 * (size_t)load.cores + 2;
    if (load.idle_cores && engine->open >= room && engine->open < 4 * room + 32)
        room = engine->open + 1;
    size_t appetite = offload_appetite(engine, load);
    if (engine->open + appetite > room &&
        engine->open < room + engine->options.settings->remote_jobs)
        room = engine->open + appetite;
    if (!engine->gated_sorted)
        qsort(engine->gated.items, engine->gated.count, sizeof(GatedStep), compare_gated);
    engine->gated_sorted = true;
    while (engine->gated.count && engine->open < room) {
        Step *step = engine->gated.items[--engine->gated.count].step;
        if (step->phase == PHASE_DONE)
            continue;
        step->open = true;
        step->waiting--;
        step->started = clock_seconds();
        engine->open++;
        step_enqueue(step);
    }
}

static bool has_commands(const Engine *engine)
{
    RunnerLoad load = engine->runner ? runner_load(engine->runner) : (RunnerLoad){0};
    return load.running || load.waiting;
}

static bool has_requests(const Engine *engine)
{
    return engine->remote && remote_pending(engine->remote);
}

// Waits for a command to end or the network helper to reply, unless a step is ready.
static void await_event(Engine *engine)
{
    // Without a progress line, only the runner and the helper have reasons to wake up.
    double patience = engine->options.on_progress || engine->gated.count ? 0.1 : 60;
    if (has_requests(engine)) {
        int replies = remote_descriptor(engine->remote);
        process_also_wake_for(replies);
        patience = replies < 0 ? 0 : 0.1;
    }
    patience = has_ready(engine) || offload_is_due(engine) ? 0 : patience;
    Step *ended = NULL;
    if (has_commands(engine))
        ended = runner_poll(engine->runner, patience);
    else if (has_requests(engine))
        process_wait_for_event(NULL, 0, patience);
    process_also_wake_for(-1);
    if (ended)
        phases_command_ended(ended);
    if (has_requests(engine))
        remote_dispatch(engine->remote);
    offload_tend(engine);
}

bool engine_run(Engine *engine)
{
    size_t first = engine->done;
    engine->failed = false;
    engine->quiet_since_ns = clock_wall_ns();
    files_look_again(engine->files);
    for (;;) {
        double until = clock_seconds() + LONGEST_SPELL_OF_LOOKUPS;
        if (must_stop(engine))
            cancel_all(engine);
        advance_ready(engine, until);
        open_units(engine);
        advance_ready(engine, until);
        if (!has_ready(engine) && !has_commands(engine) && !has_requests(engine) &&
            !engine->gated.count && !engine->offloads.count)
            break;
        await_event(engine);
        events_show_progress(engine);
        if (clock_seconds() - engine->upkeep_done > UPKEEP_INTERVAL)
            keep_up(engine);
    }
    events_flush(engine);
    bool succeeded = true;
    for (size_t i = first; i < engine->steps.count; i++)
        succeeded &= step_succeeded(engine->steps.items[i]);
    return succeeded;
}
