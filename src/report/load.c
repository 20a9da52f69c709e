#include "report/load.h"

#include "report/ranking.h"

// What happens to a command. Among those at one instant, ends come first.
enum {
    ENDS,
    ASKS,
    STARTS,
    CHANGE_COUNT
};

typedef struct Sweep {
    const Timeline *timeline;
    Arena arena;
    LoadPoint now;
    uint64_t claimed, budget_cores;
    Ranking waiting; // the largest claim first; some have started since
} Sweep;

static Ranking list_changes(Sweep *sweep)
{
    Ranking changes = {0};
    uint32_t count = (uint32_t)sweep->timeline->spans.count;
    for (uint32_t i = 0; i < count; i++) {
        const Span *span = &sweep->timeline->spans.items[i];
        const double times[] = {
            [ENDS] = span->end, [ASKS] = span_asked(span), [STARTS] = span->start};
        // Rounding mustn't make a command overlap the one that took its slot.
        for (uint32_t k = 0; k < CHANGE_COUNT; k++)
            if (span_holds_slot(span) && span->end - span->start > 2e-7)
                VEC_PUSH(&sweep->arena, &changes,
                         (Ranked){times[k] - (k == ENDS ? 1e-7 : 0), k * count + i});
    }
    ranking_sort(changes);
    return changes;
}

static void apply(Sweep *sweep, uint32_t change)
{
    uint32_t count = (uint32_t)sweep->timeline->spans.count;
    const JournalEvent *event = &sweep->timeline->spans.items[change % count].event;
    LoadPoint *now = &sweep->now;
    if (change / count == ASKS) {
        now->queued++;
        ranking_push(&sweep->arena, &sweep->waiting,
                     (Ranked){-(double)event->claimed_memory, change % count});
    } else if (change / count == STARTS) {
        now->queued--;
        now->cores += event->cores;
        now->memory += event->peak_memory;
        now->budget = event->budget_memory;
        sweep->claimed += event->claimed_memory;
        sweep->budget_cores = event->budget_cores;
    } else {
        now->cores -= event->cores;
        now->memory -= event->peak_memory;
        sweep->claimed -= event->claimed_memory;
    }
}

static bool waits_for_memory(Sweep *sweep)
{
    const LoadPoint *now = &sweep->now;
    Ranking *waiting = &sweep->waiting;
    while (waiting->count &&
           sweep->timeline->spans.items[waiting->items[0].index].start <= now->time)
        ranking_pop(waiting);
    uint64_t held = sweep->claimed > now->memory ? sweep->claimed : now->memory;
    return waiting->count && now->budget && now->cores && now->cores < sweep->budget_cores &&
           (double)held - waiting->items[0].rank > (double)now->budget;
}

// The default budget follows the machine's free memory, so take the median.
static uint64_t usual_budget(Arena *arena, const Load *load)
{
    Ranking budgets = {0};
    for (size_t i = 0; i < load->points.count; i++)
        if (load->points.items[i].budget)
            VEC_PUSH(arena, &budgets, (Ranked){(double)load->points.items[i].budget, 0});
    ranking_sort(budgets);
    return budgets.count ? (uint64_t)budgets.items[budgets.count / 2].rank : 0;
}

Load load_of(const Timeline *timeline)
{
    Load load = {0};
    Sweep sweep = {.timeline = timeline};
    Ranking changes = list_changes(&sweep);
    uint64_t most_taken = 1;
    for (size_t i = 0; i < changes.count; i++) {
        sweep.now.time = changes.items[i].rank;
        apply(&sweep, changes.items[i].index);
        double lasts = i + 1 < changes.count ? changes.items[i + 1].rank - sweep.now.time : 0;
        if (lasts < 1e-6 && i + 1 < changes.count)
            continue;
        VEC_PUSH(timeline->arena, &load.points, sweep.now);
        load.slot_seconds += lasts * (double)sweep.now.cores;
        load.memory_wait_seconds += waits_for_memory(&sweep) ? lasts : 0;
        load.peak_memory =
            sweep.now.memory > load.peak_memory ? sweep.now.memory : load.peak_memory;
        load.cores = sweep.budget_cores > load.cores ? (unsigned)sweep.budget_cores : load.cores;
        most_taken = sweep.now.cores > most_taken ? sweep.now.cores : most_taken;
    }
    load.cores = load.cores ? load.cores : (unsigned)most_taken;
    load.budget = usual_budget(&sweep.arena, &load);
    arena_free(&sweep.arena);
    return load;
}
