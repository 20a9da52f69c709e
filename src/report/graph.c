#include "report/graph.h"

#include "report/inference.h"
#include "report/ranking.h"

typedef struct Graph {
    Timeline *timeline;
    Arena arena;
    Map ids;           // -> its index
    SpanList *members; // of each top-level span: itself and its parts
    size_t count;      // spans before any gap
} Graph;

static Bytes id_bytes(const uint64_t *id)
{
    return (Bytes){(const char *)id, sizeof *id};
}

static bool find(const Graph *graph, uint64_t id, uint32_t *index)
{
    const uint32_t *found = id ? map_get_bytes(&graph->ids, id_bytes(&id)) : NULL;
    if (found)
        *index = *found;
    return found;
}

static void resolve_ids(Graph *graph)
{
    Timeline *timeline = graph->timeline;
    for (uint32_t i = 0; i < graph->count; i++) {
        const uint64_t *id = &timeline->spans.items[i].event.id;
        if (*id)
            map_put_bytes(&graph->arena, &graph->ids,
                          id_bytes(arena_copy(&graph->arena, id, sizeof *id)),
                          arena_copy(&graph->arena, &i, sizeof i));
    }
    // Where a journal has no ids, a part belongs to the next top-level event with its unit.
    Map later = {0};
    for (uint32_t i = (uint32_t)graph->count; i-- > 0;) {
        Span *span = &timeline->spans.items[i];
        const Span *namesake = map_get(&later, span->event.unit);
        uint32_t other;
        if (!span->event.nested)
            map_put(&graph->arena, &later, span->event.unit, span);
        else if (find(graph, span->event.root, &other) &&
                 !timeline->spans.items[other].event.nested)
            span->unit = other;
        else if (!span->event.id && namesake)
            span->unit = namesake->unit;
        for (size_t k = 0; k < span->event.needs.count; k++)
            if (find(graph, span->event.needs.items[k], &other))
                VEC_PUSH(timeline->arena, &span->needs, other);
    }
}

static void gather_members(Graph *graph)
{
    Span *spans = graph->timeline->spans.items;
    graph->members = ARENA_ARRAY(&graph->arena, SpanList, graph->count);
    for (uint32_t i = 0; i < graph->count; i++) {
        Span *whole = &spans[spans[i].unit];
        VEC_PUSH(&graph->arena, &graph->members[spans[i].unit], i);
        if (spans[i].unit != i && whole->role == ROLE_INTERNAL)
            whole->role = ROLE_GROUP;
    }
}

static Visitor visitor_of(const Graph *graph, uint32_t unit)
{
    const Span *spans = graph->timeline->spans.items;
    Visitor visitor = {.members = graph->members[unit], .last = unit};
    visitor.arrived = span_asked(&spans[unit]);
    for (size_t i = 0; i < visitor.members.count; i++) {
        uint32_t member = visitor.members.items[i];
        if (span_asked(&spans[member]) < visitor.arrived)
            visitor.arrived = span_asked(&spans[member]);
        if (spans[member].end > spans[visitor.last].end)
            visitor.last = member;
    }
    return visitor;
}

// The command of `host` that was running at that time.
static bool find_tool(const Graph *graph, uint64_t host, double time, uint32_t *tool)
{
    uint32_t whole;
    SpanList parts = find(graph, host, &whole) ? graph->members[whole] : (SpanList){0};
    for (size_t i = 0; i < parts.count; i++) {
        const Span *span = &graph->timeline->spans.items[parts.items[i]];
        *tool = parts.items[i];
        if (span->event.hosting && span->start <= time && time <= span->end)
            return true;
    }
    return false;
}

// A manifest's steps have edges. Those of launchers, and the probes before a build, have none.
static bool has_edges(const Span *span)
{
    return span->event.id && span->event.variant && !span->event.host;
}

static void infer_in_tool(Graph *graph, uint32_t index, Visitors visitors)
{
    Timeline *timeline = graph->timeline;
    Span tool = timeline->spans.items[index];
    uint32_t last = inference_connect(timeline, visitors, &tool);
    Span *spans = timeline->spans.items;
    spans[index].role = ROLE_TOOL;
    VEC_PUSH(timeline->arena, &spans[index].needs, last);
    // The kernel adds a child's CPU time to its parent's.
    for (size_t i = 0; i < visitors.count; i++) {
        const Span *whole = &spans[spans[visitors.items[i].last].unit];
        spans[index].event.parts_seconds += whole->event.cpu_seconds;
    }
    timeline->inferred = true;
}

static void infer_outside(Graph *graph, Visitors visitors)
{
    Timeline *timeline = graph->timeline;
    bool is_build = str_equal(timeline->origin, "build");
    Span whole = {.event = {.kind = is_build ? "planning" : "other work", .unit = ""}};
    uint32_t last = inference_connect(timeline, visitors, &whole);
    double ended = timeline->spans.items[last].end;
    for (uint32_t i = 0; i < graph->count; i++) {
        Span *span = &timeline->spans.items[i];
        if (has_edges(span) && !span->needs.count && span->start >= ended)
            VEC_PUSH(timeline->arena, &span->needs, last);
    }
    for (size_t i = 0; i < visitors.count; i++)
        timeline->inferred |=
            !str_equal(timeline->spans.items[visitors.items[i].last].event.kind, "probe");
    if (!is_build) {
        Span *tail =
            timeline_add(timeline, ROLE_GAP, whole.event.kind, "", ended, timeline->wall_seconds);
        VEC_PUSH(timeline->arena, &tail->needs, last);
    }
}

static void infer_missing_edges(Graph *graph)
{
    Visitors outside = {0}, *hosted = ARENA_ARRAY(&graph->arena, Visitors, graph->count);
    for (uint32_t i = 0; i < graph->count; i++) {
        const Span *span = &graph->timeline->spans.items[i];
        if (span->unit != i || span->role > ROLE_GROUP || has_edges(span))
            continue;
        Visitor visitor = visitor_of(graph, i);
        uint32_t tool;
        bool inside = find_tool(graph, span->event.host, visitor.arrived, &tool);
        VEC_PUSH(&graph->arena, inside ? &hosted[tool] : &outside, visitor);
    }
    for (uint32_t i = 0; i < graph->count; i++)
        if (hosted[i].count)
            infer_in_tool(graph, i, hosted[i]);
    if (outside.count)
        infer_outside(graph, outside);
}

// A span that others need can end in the same instant as they do, so ties go by the edges. Any
// edge that then points forwards is damage, and without those there is no cycle.
static void put_in_order(Graph *graph)
{
    Timeline *timeline = graph->timeline;
    Span *spans = timeline->spans.items;
    size_t count = timeline->spans.count;
    Ranking ends = {0};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(&graph->arena, &ends, (Ranked){spans[i].end, i});
    ranking_sort(ends);
    enum {
        UNSEEN,
        OPEN,
        PLACED
    } *states = arena_alloc(&graph->arena, count * sizeof *states);
    SpanList stack = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&graph->arena, &stack, ends.items[i].index);
        while (stack.count) {
            uint32_t top = stack.items[stack.count - 1];
            SpanList *needs = &spans[top].needs;
            if (states[top] == UNSEEN) {
                size_t kept = 0;
                states[top] = OPEN;
                for (size_t k = 0; k < needs->count; k++) {
                    uint32_t need = needs->items[k];
                    if (states[need] == OPEN)
                        continue;
                    needs->items[kept++] = need;
                    if (states[need] == UNSEEN)
                        VEC_PUSH(&graph->arena, &stack, need);
                }
                needs->count = kept;
                continue;
            }
            if (states[top] == OPEN)
                VEC_PUSH(timeline->arena, &timeline->order, top);
            states[top] = PLACED;
            stack.count--;
        }
    }
}

static void settle_busy_time(Timeline *timeline)
{
    Span *spans = timeline->spans.items;
    for (size_t i = 0; i < timeline->spans.count; i++) {
        double from = spans[i].start;
        for (size_t k = 0; k < spans[i].needs.count; k++)
            if (spans[spans[i].needs.items[k]].end > from)
                from = spans[spans[i].needs.items[k]].end;
        spans[i].busy = spans[i].role <= ROLE_GAP && spans[i].end > from ? spans[i].end - from : 0;
    }
}

void graph_connect(Timeline *timeline)
{
    Graph graph = {.timeline = timeline, .count = timeline->spans.count};
    resolve_ids(&graph);
    gather_members(&graph);
    infer_missing_edges(&graph);
    put_in_order(&graph);
    settle_busy_time(timeline);
    arena_free(&graph.arena);
}

SpanList graph_critical_path(const Timeline *timeline)
{
    const Span *spans = timeline->spans.items;
    static const double ROUNDING = 1e-6;
    size_t count = timeline->order.count;
    Arena arena = {0};
    // For each span: the longest chain that ends with it, and the span before it there, or itself.
    Ranked *chains = ARENA_ARRAY(&arena, Ranked, count), longest = {0, 0};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = timeline->order.items[i];
        Ranked best = {0, index};
        for (size_t k = 0; k < spans[index].needs.count; k++) {
            uint32_t need = spans[index].needs.items[k];
            if (chains[need].rank > best.rank)
                best = (Ranked){chains[need].rank, need};
        }
        chains[index] = (Ranked){best.rank + spans[index].busy, best.index};
        if (chains[index].rank > longest.rank)
            longest = (Ranked){chains[index].rank, index};
    }
    SpanList backwards = {0}, path = {0};
    for (uint32_t at = longest.index; longest.rank > 0; at = chains[at].index) {
        if (spans[at].busy > ROUNDING)
            VEC_PUSH(&arena, &backwards, at);
        if (chains[at].index == at)
            break;
    }
    while (backwards.count)
        VEC_PUSH(timeline->arena, &path, backwards.items[--backwards.count]);
    arena_free(&arena);
    return path;
}
