// The page gets its data as JSON, and its script puts names into the document only as text.
// Spans are rows of whole numbers, with times in microseconds: page/data.js names the columns.
#include "report/forms.h"
#include "report/page_files.h"

#include <inttypes.h>
#include <string.h>

typedef struct Texts {
    Arena arena;
    Map places;
    StrList list;
} Texts;

// From 1; 0 is NULL.
static size_t place_of(Texts *texts, const char *text)
{
    size_t *place = text ? map_get(&texts->places, text) : NULL;
    if (text && !place) {
        strlist_push(&texts->arena, &texts->list, text);
        place = arena_copy(&texts->arena, &texts->list.count, sizeof *place);
        map_put(&texts->arena, &texts->places, text, place);
    }
    return place ? *place : 0;
}

static int64_t microseconds(double seconds)
{
    return (int64_t)(seconds * 1e6);
}

static void add_row(Buffer *out, bool first, const int64_t *numbers, size_t count)
{
    buffer_add_text(out, first ? "[" : ",\n[");
    for (size_t i = 0; i < count; i++)
        if (numbers[i])
            buffer_format(out, "%" PRId64 "%c", numbers[i], i + 1 < count ? ',' : ']');
        else
            buffer_add_text(out, i + 1 < count ? "0," : "0]");
}

static void add_spans(const Timeline *timeline, Texts *texts, Buffer *out)
{
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const Span *span = &timeline->spans.items[i];
        const JournalEvent *event = &span->event;
        const char *words[] = {ROLE_NAMES[span->role],
                               event->kind,
                               event->unit,
                               event->arch,
                               span_architecture(&texts->arena, span),
                               event->variant,
                               event->outcome,
                               event->level,
                               event->reason,
                               event->message ? event->message : event->note};
        int64_t row[] = {[COUNT_OF(words)] = span->lane,
                         span->unit,
                         event->remote,
                         event->attempts,
                         (int64_t)(event->peak_memory >> 10),
                         microseconds(span->start),
                         microseconds(span->end - span->start),
                         microseconds(span->busy),
                         microseconds(span_cost(timeline, span)),
                         microseconds(event->saved_seconds),
                         microseconds(event->queued_seconds)};
        for (size_t k = 0; k < COUNT_OF(words); k++)
            row[k] = (int64_t)place_of(texts, words[k]);
        add_row(out, !i, row, COUNT_OF(row));
    }
}

static void add_data(const Findings *findings, Buffer *out)
{
    Texts texts = {0};
    buffer_add_text(out, "{\"spans\":[");
    add_spans(&findings->timeline, &texts, out);
    buffer_add_text(out, "],\"load\":[");
    for (size_t i = 0; i < findings->load.points.count; i++) {
        const LoadPoint *point = &findings->load.points.items[i];
        int64_t row[] = {microseconds(point->time), (int64_t)point->cores, (int64_t)point->queued,
                         (int64_t)(point->memory >> 10), (int64_t)(point->budget >> 10)};
        add_row(out, !i, row, COUNT_OF(row));
    }
    buffer_add_text(out, "],\"path\":[");
    for (size_t i = 0; i < findings->path.count; i++)
        buffer_format(out, "%s%" PRIu32, i ? "," : "", findings->path.items[i]);
    buffer_add_text(out, "],\"texts\":");
    json_add_line(out, json_of_texts(texts.list));
    buffer_add_text(out, ",\"summary\":");
    json_add_line(out, form_json(findings, 0));
    buffer_add_char(out, '}');
    arena_free(&texts.arena);
}

// Copies the markup up to `mark`, and moves past that.
static void add_markup_until(const char **markup, const char *mark, Buffer *out)
{
    const char *place = strstr(*markup, mark);
    buffer_add(out, *markup, (size_t)(place - *markup));
    *markup = place + strlen(mark);
}

void form_html(const Findings *findings, Buffer *out)
{
    Buffer data = {0};
    add_data(findings, &data);
    const char *markup = PAGE_MARKUP;
    add_markup_until(&markup, "/* style */", out);
    buffer_add_text(out, PAGE_STYLE);
    add_markup_until(&markup, "/* data */", out);
    // With no "<", no name can end the element that holds the data.
    buffer_add_replaced(out, buffer_bytes(&data), "<", "\\u003c");
    add_markup_until(&markup, "/* script */", out);
    buffer_add_text(out, PAGE_SCRIPT);
    buffer_add_text(out, markup);
    buffer_free(&data);
}
