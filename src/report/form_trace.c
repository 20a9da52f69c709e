// Written as text: a tree of JSON values for every span would take several times as long.
#include "report/forms.h"
#include "report/ranking.h"

#include <inttypes.h>

// A role is a process of the trace, and a lane a thread of it.
static const struct {
    const char *process, *lane;
} TRACKS[ROLE_COUNT + 1] = {
    {"Critical path", "path"},
    [1 + ROLE_COMMAND] = {"Commands", "slot"},
    [1 + ROLE_REMOTE] = {"Remote commands", "remote"},
    [1 + ROLE_INTERNAL] = {"Cache hits and copies", "lane"},
    [1 + ROLE_TOOL] = {"Build tools", "tool"},
    [1 + ROLE_GROUP] = {"Whole steps", "open"},
    [1 + ROLE_NINJA] = {"Ninja", "job"},
    [1 + ROLE_CONFIGURE] = {"CMake configure", "depth"},
};

typedef struct Trace {
    Buffer *out;
    double first; // a profile can begin before the build, and viewers drop negative times
    Arena arena;
    Map quoted; // text -> it in JSON
} Trace;

static int64_t microseconds(const Trace *trace, double seconds)
{
    return (int64_t)((seconds - trace->first) * 1e6 + 0.5);
}

// Without its quotes.
static const char *escaped(Trace *trace, const char *text)
{
    char *known = map_get(&trace->quoted, text);
    if (!known) {
        Buffer line = {0};
        json_add_line(&line, json_pack("[o]", json_of_text(text)));
        known = str_slice(&trace->arena, line.data + 2, line.size - 5);
        map_put(&trace->arena, &trace->quoted, text, known);
        buffer_free(&line);
    }
    return known;
}

static void add_text_argument(Trace *trace, const char *name, const char *text)
{
    if (text)
        buffer_format(trace->out, ",\"%s\":\"%s\"", name, escaped(trace, text));
}

static void add_whole_argument(Trace *trace, const char *name, uint64_t value)
{
    if (value)
        buffer_format(trace->out, ",\"%s\":%" PRIu64, name, value);
}

static void add_span(Trace *trace, const Span *span, bool on_path)
{
    const JournalEvent *event = &span->event;
    const char *kind = escaped(trace, event->kind);
    int64_t start = microseconds(trace, on_path ? span->end - span->busy : span->start);
    buffer_format(trace->out, ",\n{\"name\":\"%s %s", kind, escaped(trace, event->unit));
    if (event->arch)
        buffer_format(trace->out, " (%s)", escaped(trace, event->arch));
    buffer_format(trace->out,
                  "\",\"cat\":\"%s\",\"ph\":\"X\",\"ts\":%" PRId64 ",\"dur\":%" PRId64
                  ",\"pid\":%u,\"tid\":%u,\"args\":{\"outcome\":\"%s\"",
                  kind, start, microseconds(trace, span->end) - start, on_path ? 1 : span->role + 2,
                  on_path ? 1 : span->lane + 1, escaped(trace, event->outcome));
    add_text_argument(trace, "variant", event->variant);
    add_text_argument(trace, "level", event->level);
    add_text_argument(trace, "reason", event->reason);
    add_text_argument(trace, "note", event->note);
    add_whole_argument(trace, "cpu_us", (uint64_t)(event->cpu_seconds * 1e6 + 0.5));
    add_whole_argument(trace, "saved_us", (uint64_t)(event->saved_seconds * 1e6 + 0.5));
    add_whole_argument(trace, "queued_us", (uint64_t)(event->queued_seconds * 1e6 + 0.5));
    add_whole_argument(trace, "peak_memory", event->peak_memory);
    buffer_add_text(trace->out, "}}");
}

static void name_track(Trace *trace, unsigned track, uint32_t lanes)
{
    if (!lanes || !TRACKS[track].process)
        return;
    buffer_format(
        trace->out,
        ",\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%u,\"args\":{\"name\":\"%s\"}}"
        ",\n{\"name\":\"process_sort_index\",\"ph\":\"M\",\"pid\":%u,"
        "\"args\":{\"sort_index\":%u}}",
        track + 1, TRACKS[track].process, track + 1, track);
    for (uint32_t lane = 1; lane <= lanes; lane++)
        buffer_format(trace->out,
                      ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%u,\"tid\":%u,"
                      "\"args\":{\"name\":\"%s %u\"}}",
                      track + 1, lane, TRACKS[track].lane, lane);
}

static void add_counters(Trace *trace, const Load *load)
{
    static const char COUNTER[] = ",\n{\"name\":\"%s\",\"ph\":\"C\",\"ts\":%" PRId64
                                  ",\"pid\":%d,\"args\":{\"%s\":%" PRIu64 "}}";
    LoadPoint last = {0};
    for (size_t i = 0; i < load->points.count; i++) {
        LoadPoint point = load->points.items[i];
        int64_t time = microseconds(trace, point.time);
        if (point.memory != last.memory)
            buffer_format(trace->out, COUNTER, "memory", time, ROLE_COMMAND + 2, "bytes",
                          point.memory);
        if (point.budget != last.budget)
            buffer_format(trace->out, COUNTER, "budget", time, ROLE_COMMAND + 2, "bytes",
                          point.budget);
        if (point.queued != last.queued)
            buffer_format(trace->out, COUNTER, "queued", time, ROLE_COMMAND + 2, "commands",
                          point.queued);
        last = point;
    }
}

void form_trace(const Findings *findings, Buffer *out)
{
    const Timeline *timeline = &findings->timeline;
    Trace trace = {.out = out};
    for (size_t i = 0; i < timeline->spans.count; i++)
        trace.first = smaller(trace.first, timeline->spans.items[i].start);
    buffer_format(
        out,
        "{\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":%d},\"traceEvents\":[\n"
        "{\"name\":\"process_labels\",\"ph\":\"M\",\"pid\":1,\"args\":{\"labels\":\"%s\"}}",
        REPORT_JSON_VERSION, escaped(&trace, timeline->title));
    name_track(&trace, 0, 1);
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        name_track(&trace, role + 1, timeline->lanes[role]);
    for (size_t i = 0; i < findings->path.count; i++)
        add_span(&trace, &timeline->spans.items[findings->path.items[i]], true);
    for (size_t i = 0; i < timeline->spans.count; i++)
        if (timeline->spans.items[i].role != ROLE_GAP)
            add_span(&trace, &timeline->spans.items[i], false);
    add_counters(&trace, &findings->load);
    buffer_add_text(out, "\n]}\n");
    arena_free(&trace.arena);
}
