#include "report/timeline.h"

#include "format/escapes.h"
#include "os/file.h"
#include "report/ranking.h"

#include <string.h>

const char *const ROLE_NAMES[ROLE_COUNT] = {"command", "remote", "internal", "tool",
                                            "group",   "gap",    "ninja",    "configure"};

// Beyond these, a number in a journal is damage, and sums of such numbers would overflow.
static const double MOST_SECONDS = 1e10;
static const uint64_t MOST_BYTES = UINT64_C(1) << 44;
static const unsigned MOST_CORES = 1 << 16;

static const char *keep(Timeline *timeline, const char *text)
{
    char *kept = text ? map_get(&timeline->texts, text) : NULL;
    if (text && !kept) {
        kept = str_copy(timeline->arena, text);
        map_put(timeline->arena, &timeline->texts, kept, kept);
    }
    return kept;
}

static const char *keep_without_colours(Timeline *timeline, const char *message)
{
    Buffer text = {0};
    buffer_add_text(&text, message);
    escapes_strip(&text);
    const char *kept = keep(timeline, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

static void bound_numbers(JournalEvent *event)
{
    double *times[] = {&event->start,         &event->wall_seconds,  &event->cpu_seconds,
                       &event->parts_seconds, &event->saved_seconds, &event->queued_seconds,
                       &event->lost_seconds};
    uint64_t *sizes[] = {&event->peak_memory, &event->cache_bytes, &event->output_bytes,
                         &event->claimed_memory, &event->budget_memory};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        *times[i] = *times[i] > 0 && *times[i] < MOST_SECONDS ? *times[i] : 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        *sizes[i] = *sizes[i] < MOST_BYTES ? *sizes[i] : 0;
    event->cores = event->cores && event->cores < MOST_CORES ? event->cores : 1;
    event->budget_cores = event->budget_cores < MOST_CORES ? event->budget_cores : 0;
}

// A link's unit is its output, deep in the work folder.
static const char *short_unit(const char *unit)
{
    const char *out = str_starts(unit, ".archway/") ? strstr(unit, "/out/") : NULL;
    return out ? out + strlen("/out/") : unit;
}

static void add_event(void *context, const JournalEvent *given)
{
    Timeline *timeline = context;
    Span span = {.event = *given, .unit = (uint32_t)timeline->spans.count};
    JournalEvent *event = &span.event;
    // It never began, and its time is only when the build gave up.
    if (str_equal(event->outcome, "cancelled") && !event->executed && !event->needs.count)
        return;
    event->unit = short_unit(event->unit);
    const char **texts[] = {&event->kind,    &event->unit,  &event->arch,   &event->variant,
                            &event->outcome, &event->level, &event->reason, &event->note};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = keep(timeline, *texts[i]);
    if (event->message)
        event->message = keep_without_colours(timeline, event->message);
    event->verdict = event->why = NULL;
    bound_numbers(event);
    span.role = !event->executed ? ROLE_INTERNAL : event->remote ? ROLE_REMOTE : ROLE_COMMAND;
    VEC_PUSH(timeline->arena, &timeline->spans, span);
}

static void settle_times(Timeline *timeline, const JournalRun *run)
{
    bool has_start = run->start > 0 && run->start < MOST_SECONDS;
    double first = has_start ? run->start : MOST_SECONDS;
    double last = run->end < MOST_SECONDS ? run->end : 0;
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const JournalEvent *event = &timeline->spans.items[i].event;
        if (event->start - event->queued_seconds < first)
            first = event->start - event->queued_seconds;
        if (event->start + event->wall_seconds > last)
            last = event->start + event->wall_seconds;
    }
    for (size_t i = 0; i < timeline->spans.count; i++) {
        Span *span = &timeline->spans.items[i];
        span->start = span->event.start - first;
        span->end = span->start + span->event.wall_seconds;
    }
    timeline->clock = first;
    timeline->wall_seconds = last > first ? last - first : 0;
    if (has_start && run->time > 0 && run->time < MOST_SECONDS)
        timeline->time = run->time - (run->start - first);
}

bool timeline_add_record(Timeline *timeline, const char *path)
{
    const char *real = file_real_path(timeline->arena, path);
    return !real || map_add(timeline->arena, &timeline->records, real);
}

bool timeline_read_journal(Arena *arena, const char *path, Timeline *timeline, Error *error)
{
    *timeline = (Timeline){.arena = arena, .has_usage = true};
    JournalRun run;
    timeline_add_record(timeline, path);
    if (!journal_read_run(arena, path, &run, add_event, timeline, error))
        return false;
    timeline->origin = run.command ? "run" : "build";
    timeline->title = run.command;
    timeline->folders = run.folders;
    settle_times(timeline, &run);
    return true;
}

Span *timeline_add(Timeline *timeline, SpanRole role, const char *kind, const char *unit,
                   double start, double end)
{
    Span span = {.event = {.kind = keep(timeline, kind),
                           .unit = keep(timeline, unit),
                           .outcome = keep(timeline, "ran"),
                           .executed = role == ROLE_COMMAND,
                           .cores = 1},
                 .role = role,
                 .start = start,
                 .end = end,
                 .unit = (uint32_t)timeline->spans.count};
    VEC_PUSH(timeline->arena, &timeline->spans, span);
    return &timeline->spans.items[span.unit];
}

// Each span takes the lowest lane that is free. CMake's have theirs already: their depth.
void timeline_assign_lanes(Timeline *timeline)
{
    static const double ROUNDING = 1e-7;
    Arena arena = {0};
    Ranking starts = {0}, taken[ROLE_COUNT] = {0}, vacant[ROLE_COUNT] = {0};
    for (uint32_t i = 0; i < timeline->spans.count; i++)
        VEC_PUSH(&arena, &starts, (Ranked){timeline->spans.items[i].start, i});
    ranking_sort(starts);
    for (size_t i = 0; i < starts.count; i++) {
        Span *span = &timeline->spans.items[starts.items[i].index];
        SpanRole role = span->role;
        if (role != ROLE_CONFIGURE) {
            while (taken[role].count && taken[role].items[0].rank <= span->start + ROUNDING)
                ranking_push(&arena, &vacant[role], (Ranked){0, ranking_pop(&taken[role]).index});
            span->lane =
                vacant[role].count ? ranking_pop(&vacant[role]).index : timeline->lanes[role];
            ranking_push(&arena, &taken[role], (Ranked){span->end, span->lane});
        }
        if (span->lane >= timeline->lanes[role])
            timeline->lanes[role] = span->lane + 1;
    }
    arena_free(&arena);
}

double span_asked(const Span *span)
{
    return span->start - span->event.queued_seconds;
}

bool span_is_process(const Span *span)
{
    return span->role == ROLE_COMMAND || span->role == ROLE_REMOTE || span->role == ROLE_TOOL;
}

bool span_is_link(const Span *span)
{
    static const char *const LINKS[] = {"link", "device-link", NULL};
    return str_among(span->event.kind, LINKS) ||
           (span->event.reason && str_among(span->event.reason, LINKS));
}

bool span_holds_slot(const Span *span)
{
    return span->role == ROLE_COMMAND || (span->role == ROLE_GAP && span->event.hosting);
}

double span_cost(const Timeline *timeline, const Span *span)
{
    if (!span_is_process(span))
        return 0;
    if (!timeline->has_usage)
        return span->end - span->start;
    double own = span->event.cpu_seconds - span->event.parts_seconds;
    return own > 0 ? own : 0;
}

const char *span_architecture(Arena *arena, const Span *span)
{
    const char *arch = span->event.arch;
    const char *number = arch ? str_after(arch, "compute_") : NULL;
    number = arch && !number ? str_after(arch, "lto_") : number;
    return number ? str_concat(arena, "sm_", number) : arch;
}

const char *span_label(Arena *arena, const Span *span)
{
    const JournalEvent *event = &span->event;
    const char *name =
        str_format(arena, "%s%s%s", event->kind, *event->unit ? " " : "", event->unit);
    return event->arch ? str_format(arena, "%s (%s)", name, event->arch) : name;
}
