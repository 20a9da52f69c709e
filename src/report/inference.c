#include "report/inference.h"

#include "report/ranking.h"

// A tool fills a free slot sooner than this.
static const double REACTION_SECONDS = 0.05;

typedef struct Inference {
    Timeline *timeline;
    const Span *tool;
    Visitors visitors;
    Ranking arrivals, ends;
    uint32_t barrier; // the last gap: all that arrived after it waited for it
    size_t joined;    // the ends that came before that gap
} Inference;

// How many ranks are at most `time`.
static size_t count_until(Ranking ranking, double time)
{
    size_t low = 0, high = ranking.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranking.items[middle].rank <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t running_at(const Inference *inference, double time)
{
    return count_until(inference->arrivals, time) - count_until(inference->ends, time);
}

static uint32_t span_of_end(const Inference *inference, size_t place)
{
    return inference->visitors.items[inference->ends.items[place].index].last;
}

// A gap that waits for the first `ended` visitors to end, and lasts until `until`.
static void add_barrier(Inference *inference, size_t ended, double until)
{
    Timeline *timeline = inference->timeline;
    const Span *tool = inference->tool;
    double from = ended ? inference->ends.items[ended - 1].rank : tool->start;
    Span *gap = timeline_add(timeline, ROLE_GAP, tool->event.kind, tool->event.unit, from,
                             until > from ? until : from);
    gap->event.variant = tool->event.variant;
    gap->event.hosting = tool->event.hosting;
    gap->event.budget_cores = tool->event.budget_cores;
    gap->event.budget_memory = tool->event.budget_memory;
    if (ended)
        VEC_PUSH(timeline->arena, &gap->needs, inference->barrier);
    for (size_t i = 0; !ended && i < tool->needs.count; i++)
        VEC_PUSH(timeline->arena, &gap->needs, tool->needs.items[i]);
    for (; inference->joined < ended; inference->joined++)
        VEC_PUSH(timeline->arena, &gap->needs, span_of_end(inference, inference->joined));
    inference->barrier = gap->unit;
}

static bool is_compile(const Inference *inference, uint32_t index)
{
    const Span *spans = inference->timeline->spans.items;
    const Span *whole = &spans[spans[index].unit];
    return str_equal(whole->event.kind, "compile") && !span_is_link(whole);
}

// What the visitor that arrived at `place` had to wait for, beyond a slot.
static uint32_t find_cause(Inference *inference, size_t place, size_t slots)
{
    Ranked arrival = inference->arrivals.items[place];
    size_t ended = count_until(inference->ends, arrival.rank);
    ended = ended < place ? ended : place;
    if (ended <= inference->joined)
        return inference->barrier;
    uint32_t own = inference->visitors.items[arrival.index].last;
    uint32_t previous = span_of_end(inference, ended - 1);
    double freed = inference->ends.items[ended - 1].rank;
    bool prompt = arrival.rank - freed < 2 * REACTION_SECONDS;
    // A tool with one slot shows nothing, but a compile seldom needs another.
    bool had_room = slots == 1 ? !is_compile(inference, own) || !is_compile(inference, previous)
                               : running_at(inference, freed - REACTION_SECONDS) < slots;
    if (ended == place && (had_room || !prompt || !is_compile(inference, own)))
        add_barrier(inference, ended, arrival.rank);
    else if (had_room && prompt)
        return previous;
    return inference->barrier;
}

uint32_t inference_connect(Timeline *timeline, Visitors visitors, const Span *tool)
{
    Arena arena = {0};
    Inference inference = {.timeline = timeline, .tool = tool, .visitors = visitors};
    for (uint32_t i = 0; i < visitors.count; i++) {
        double end = timeline->spans.items[visitors.items[i].last].end;
        VEC_PUSH(&arena, &inference.arrivals, (Ranked){visitors.items[i].arrived, i});
        VEC_PUSH(&arena, &inference.ends, (Ranked){end, i});
    }
    ranking_sort(inference.arrivals);
    ranking_sort(inference.ends);
    size_t slots = 1;
    for (size_t i = 0; i < inference.arrivals.count; i++) {
        size_t running = running_at(&inference, inference.arrivals.items[i].rank);
        slots = running > slots ? running : slots;
    }
    for (size_t i = 0; i < inference.arrivals.count; i++) {
        if (!i)
            add_barrier(&inference, 0, inference.arrivals.items[0].rank);
        uint32_t cause = find_cause(&inference, i, slots);
        SpanList members = visitors.items[inference.arrivals.items[i].index].members;
        for (size_t k = 0; k < members.count; k++)
            VEC_PUSH(timeline->arena, &timeline->spans.items[members.items[k]].needs, cause);
    }
    add_barrier(&inference, inference.ends.count, 0);
    arena_free(&arena);
    return inference.barrier;
}
