#include "report/replay.h"

#include "report/ranking.h"

// How many ready steps that don't fit are passed over, in search of one that does.
enum {
    MOST_PASSED_OVER = 16
};

typedef struct Replay {
    const Span *spans;
    Scenario scenario;
    Arena arena;
    SpanList *dependents;
    size_t *waiting;
    double *chain; // its time with that of the longest chain that waits for it
    Ranking ready, running;
    uint64_t cores, memory; // in use
    double now;
} Replay;

static double duration(const Replay *replay, uint32_t index)
{
    const Span *span = &replay->spans[index];
    if (replay->scenario.unhindered && span->role == ROLE_COMMAND && !span->event.hosting)
        return smaller(span->busy, span->event.cpu_seconds);
    return span->event.unit == replay->scenario.halved ? span->busy / 2 : span->busy;
}

static void start(Replay *replay, uint32_t index)
{
    const Span *span = &replay->spans[index];
    if (span_holds_slot(span)) {
        replay->cores += span->event.cores;
        replay->memory += span->event.peak_memory;
    }
    ranking_push(&replay->arena, &replay->running,
                 (Ranked){replay->now + duration(replay, index), index});
}

static void make_ready(Replay *replay, uint32_t index)
{
    if (span_holds_slot(&replay->spans[index]))
        ranking_push(&replay->arena, &replay->ready, (Ranked){-replay->chain[index], index});
    else
        start(replay, index);
}

// As in a real build, a step that is too large for the budget runs alone.
static bool fits(const Replay *replay, const JournalEvent *event)
{
    Scenario scenario = replay->scenario;
    return !replay->cores ||
           (replay->cores + event->cores <= scenario.cores &&
            (!scenario.memory || replay->memory + event->peak_memory <= scenario.memory));
}

static void start_what_fits(Replay *replay)
{
    Ranked passed[MOST_PASSED_OVER];
    size_t count = 0;
    while (replay->ready.count && count < MOST_PASSED_OVER &&
           (!replay->cores || replay->cores < replay->scenario.cores)) {
        Ranked next = ranking_pop(&replay->ready);
        if (fits(replay, &replay->spans[next.index].event))
            start(replay, next.index);
        else
            passed[count++] = next;
    }
    while (count)
        ranking_push(&replay->arena, &replay->ready, passed[--count]);
}

static void finish_next(Replay *replay)
{
    Ranked ended = ranking_pop(&replay->running);
    const Span *span = &replay->spans[ended.index];
    replay->now = ended.rank;
    if (span_holds_slot(span)) {
        replay->cores -= span->event.cores;
        replay->memory -= span->event.peak_memory;
    }
    SpanList dependents = replay->dependents[ended.index];
    for (size_t i = 0; i < dependents.count; i++)
        if (--replay->waiting[dependents.items[i]] == 0)
            make_ready(replay, dependents.items[i]);
}

double replay_seconds(const Timeline *timeline, Scenario scenario)
{
    size_t count = timeline->order.count;
    Replay replay = {.spans = timeline->spans.items, .scenario = scenario};
    replay.dependents = ARENA_ARRAY(&replay.arena, SpanList, count);
    replay.waiting = ARENA_ARRAY(&replay.arena, size_t, count);
    replay.chain = ARENA_ARRAY(&replay.arena, double, count);
    for (size_t i = count; i-- > 0;) {
        uint32_t index = timeline->order.items[i];
        SpanList needs = replay.spans[index].needs;
        replay.chain[index] += duration(&replay, index);
        replay.waiting[index] = needs.count;
        for (size_t k = 0; k < needs.count; k++) {
            VEC_PUSH(&replay.arena, &replay.dependents[needs.items[k]], index);
            if (replay.chain[index] > replay.chain[needs.items[k]])
                replay.chain[needs.items[k]] = replay.chain[index];
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (!replay.waiting[i] && replay.spans[i].role <= ROLE_GAP)
            make_ready(&replay, i);
    for (start_what_fits(&replay); replay.running.count; start_what_fits(&replay))
        do
            finish_next(&replay);
        while (replay.running.count && replay.running.items[0].rank <= replay.now);
    arena_free(&replay.arena);
    return replay.now;
}
