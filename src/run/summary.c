#include "run/summary.h"

const char *const REUSE_LEVEL_NAMES[REUSE_LEVEL_COUNT] = {"object", "step", "fingerprint", "miss"};

typedef struct Tally {
    Arena *arena;
    Summary *summary;
    Map notes;
} Tally;

static void count_reason(Arena *arena, ReasonCounts *counts, const JournalEvent *event)
{
    const char *reason = event->reason ? event->reason : "unknown";
    for (size_t i = 0; i < counts->count; i++)
        if (str_equal(counts->items[i].reason, reason)) {
            counts->items[i].count++;
            return;
        }
    VEC_PUSH(arena, counts,
             (ReasonCount){str_copy(arena, reason), str_copy(arena, event->unit), 1});
}

static void count_command(Tally *tally, const JournalEvent *event)
{
    Summary *summary = tally->summary;
    summary->cpu_seconds += event->cpu_seconds;
    summary->saved_seconds += event->saved_seconds;
    if (event->verdict && !str_equal(event->verdict, "unchecked")) {
        summary->checked++;
        if (str_equal(event->verdict, "different"))
            strlist_push(tally->arena, &summary->different, str_copy(tally->arena, event->unit));
    }
    if (str_equal(event->outcome, "failed")) {
        summary->failed++;
        return;
    }
    if (!event->level || str_equal(event->outcome, "cancelled"))
        return;
    for (size_t level = 0; level < REUSE_LEVEL_COUNT; level++)
        if (str_equal(event->level, REUSE_LEVEL_NAMES[level])) {
            summary->compiles++;
            summary->levels[level]++;
            if (event->reason)
                count_reason(tally->arena, &summary->not_stored, event);
            return;
        }
    count_reason(tally->arena, &summary->passed_through, event);
}

static void count_event(void *context, const JournalEvent *event)
{
    Tally *tally = context;
    tally->summary->cache_bytes += event->cache_bytes;
    if (event->note && !map_get(&tally->notes, event->note)) {
        const char *note = str_copy(tally->arena, event->note);
        map_add(tally->arena, &tally->notes, note);
        strlist_push(tally->arena, &tally->summary->notes, note);
    }
    if (!event->nested)
        count_command(tally, event);
}

bool summary_read(Arena *arena, const char *journal, Summary *summary, Error *error)
{
    *summary = (Summary){0};
    Tally tally = {.arena = arena, .summary = summary};
    return journal_read(journal, count_event, &tally, error);
}
