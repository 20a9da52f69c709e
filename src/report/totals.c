#include "report/totals.h"

#include "report/ranking.h"

// In the order in which they are shown.
static const struct {
    const char *level, *label;
} LEVELS[] = {
    {"object", "hit whole"},
    {"step", "hit by step"},
    {"fingerprint", "hit by device fingerprint"},
    {"miss", "missed"},
    {"plain", "passed through"},
    {"other", "other hits"},
};

typedef struct Table {
    Map rows; // by variant and name
    VEC(Total *) order;
} Table;

typedef struct Adding {
    const Timeline *timeline;
    Arena arena;
    Buffer key;
    Totals totals;
    Map notes;
    Table files, architectures, kinds, levels, uncached;
} Adding;

const char *totals_level_label(const char *level)
{
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        if (str_equal(level, LEVELS[i].level))
            return LEVELS[i].label;
    return level;
}

static Total *row_of(Adding *adding, Table *table, const char *name, const char *variant)
{
    buffer_clear(&adding->key);
    buffer_add_text(&adding->key, variant ? variant : "");
    buffer_add_char(&adding->key, '\n');
    buffer_add_text(&adding->key, name);
    Total *row = map_get(&table->rows, buffer_text(&adding->key));
    if (!row) {
        row = ARENA_NEW(&adding->arena, Total);
        *row = (Total){.name = str_copy(adding->timeline->arena, name), .variant = variant};
        map_put(&adding->arena, &table->rows, str_copy(&adding->arena, adding->key.data), row);
        VEC_PUSH(&adding->arena, &table->order, row);
    }
    return row;
}

static void add(Total *row, const Span *span, double seconds, double saved_seconds)
{
    row->example = row->example ? row->example : span->event.unit;
    row->count++;
    row->seconds += seconds;
    row->saved_seconds += saved_seconds;
    // A tool's peak is its largest compile's.
    if (span->role != ROLE_TOOL && span->event.peak_memory > row->peak_memory)
        row->peak_memory = span->event.peak_memory;
}

static void add_span(Adding *adding, const Span *span)
{
    const JournalEvent *event = &span->event;
    Totals *totals = &adding->totals;
    double cost = span_cost(adding->timeline, span);
    double saved = str_equal(event->outcome, "hit") ? event->saved_seconds : 0;
    bool is_command = span_is_process(span);
    totals->commands += is_command;
    totals->retried += event->attempts > 1;
    totals->lost_seconds += event->lost_seconds;
    if (is_command) {
        const JournalEvent *whole = &adding->timeline->spans.items[span->unit].event;
        add(row_of(adding, &adding->kinds, event->kind, NULL), span, cost, 0);
        if (!str_equal(whole->kind, "probe"))
            add(row_of(adding, &adding->files, whole->unit, whole->variant), span, cost, 0);
    }
    if (event->remote)
        add(is_command ? &totals->remote_commands : &totals->remote_hits, span, cost, saved);
    if (event->arch) {
        const char *name = span_architecture(&adding->arena, span);
        Total *row = row_of(adding, &adding->architectures, name, event->variant);
        add(row, span, cost, saved);
        if (str_equal(event->kind, "ptxas") || str_equal(event->kind, "lld"))
            row->bytes += event->output_bytes;
    }
    if (event->note && map_add(&adding->arena, &adding->notes, event->note))
        strlist_push(adding->timeline->arena, &totals->notes, event->note);
}

static void add_top_level(Adding *adding, const Span *span)
{
    const JournalEvent *event = &span->event;
    Totals *totals = &adding->totals;
    double seconds = adding->timeline->has_usage ? event->cpu_seconds : span->end - span->start;
    totals->steps += !str_equal(event->kind, "probe");
    totals->cpu_seconds += event->host ? 0 : seconds; // its host's time includes it
    totals->saved_seconds += event->saved_seconds;
    if (str_equal(event->outcome, "failed"))
        VEC_PUSH(adding->timeline->arena, &totals->failures, span->unit);
    else if (str_equal(event->outcome, "cancelled"))
        return;
    else if (event->level || str_equal(event->outcome, "hit"))
        add(row_of(adding, &adding->levels, event->level ? event->level : "other", NULL), span,
            seconds, event->saved_seconds);
    if (event->reason && event->level && !span_is_link(span))
        add(row_of(adding, &adding->uncached, event->reason, NULL), span, seconds, 0);
}

static TotalList list_rows(Adding *adding, const Table *table)
{
    Ranking ranking = {0};
    for (uint32_t i = 0; i < table->order.count; i++) {
        const Total *row = table->order.items[i];
        double rank = table == &adding->levels ? (double)i : -row->seconds;
        if (row->count)
            VEC_PUSH(&adding->arena, &ranking, (Ranked){rank, i});
    }
    ranking_sort(ranking);
    TotalList list = {0};
    for (size_t i = 0; i < ranking.count; i++)
        VEC_PUSH(adding->timeline->arena, &list, *table->order.items[ranking.items[i].index]);
    return list;
}

Totals totals_of(const Timeline *timeline)
{
    Adding adding = {.timeline = timeline};
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++)
        row_of(&adding, &adding.levels, LEVELS[i].level, NULL);
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const Span *span = &timeline->spans.items[i];
        if (span->role > ROLE_GROUP)
            continue;
        add_span(&adding, span);
        if (!span->event.nested)
            add_top_level(&adding, span);
    }
    Totals totals = adding.totals;
    totals.files = list_rows(&adding, &adding.files);
    totals.architectures = list_rows(&adding, &adding.architectures);
    totals.kinds = list_rows(&adding, &adding.kinds);
    totals.levels = list_rows(&adding, &adding.levels);
    totals.uncached = list_rows(&adding, &adding.uncached);
    buffer_free(&adding.key);
    arena_free(&adding.arena);
    return totals;
}
