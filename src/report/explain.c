#include "report/explain.h"

#include "base/path.h"
#include "journal/journal.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>

typedef struct Reading {
    Arena *arena;
    ExplainedSteps steps;
    Map cpu_seconds; // by a step's id: see own_seconds
} Reading;

// What the user may mean by a file.
typedef struct Wanted {
    const char *given, *absolute, *real;
} Wanted;

static const char *kept(Arena *arena, const char *text)
{
    return text ? str_copy(arena, text) : NULL;
}

// A build tool's time includes that of the compiles that it started, which are steps too.
static double *own_seconds(Reading *reading, uint64_t id)
{
    Bytes key = {(const char *)&id, sizeof id};
    double *seconds = id ? map_get_bytes(&reading->cpu_seconds, key) : NULL;
    if (!seconds) {
        seconds = ARENA_NEW(reading->arena, double);
        key.data = arena_copy(reading->arena, key.data, key.size);
        map_put_bytes(reading->arena, &reading->cpu_seconds, key, seconds);
    }
    return seconds;
}

static void take_event(void *context, const JournalEvent *event)
{
    Reading *reading = context;
    Arena *arena = reading->arena;
    if (event->nested || str_equal(event->kind, "probe") || str_equal(event->outcome, "cancelled"))
        return;
    ExplainedStep *step = ARENA_NEW(arena, ExplainedStep);
    *step = (ExplainedStep){
        .kind = kept(arena, event->kind),
        .unit = kept(arena, event->unit),
        .variant = kept(arena, event->variant),
        .outcome = kept(arena, event->outcome),
        .level = kept(arena, event->level),
        .reason = kept(arena, event->reason),
        .cpu_seconds = own_seconds(reading, event->id),
        .causes = causes_decode(arena, event->why ? event->why : ""),
    };
    *step->cpu_seconds += event->cpu_seconds;
    if (event->host)
        *own_seconds(reading, event->host) -= event->cpu_seconds;
    if (!step->causes.list.count)
        causes_add(arena, &step->causes, (Cause){.kind = CAUSE_UNRECORDED});
    VEC_PUSH(arena, &reading->steps, step);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static int compare_steps(const void *a, const void *b)
{
    const ExplainedStep *first = *(const ExplainedStep *const *)a;
    const ExplainedStep *second = *(const ExplainedStep *const *)b;
    int order = strcmp(first->unit, second->unit);
    return order ? order : strcmp(or_empty(first->variant), or_empty(second->variant));
}

static int compare_groups(const void *a, const void *b)
{
    const CauseGroup *first = *(CauseGroup *const *)a, *second = *(CauseGroup *const *)b;
    if (first->cpu_seconds != second->cpu_seconds)
        return first->cpu_seconds > second->cpu_seconds ? -1 : 1;
    if (first->steps.count != second->steps.count)
        return first->steps.count > second->steps.count ? -1 : 1;
    if (first->cause.kind != second->cause.kind)
        return first->cause.kind < second->cause.kind ? -1 : 1;
    return strcmp(first->cause.name, second->cause.name);
}

static bool ends_in_path(const char *path, const char *tail)
{
    return str_ends(path, tail) &&
           (strlen(path) == strlen(tail) || path[strlen(path) - strlen(tail) - 1] == '/');
}

// A file may be named by the end of its path: by its name alone, too.
static bool is_wanted(const Wanted *wanted, const char *path)
{
    return path && (ends_in_path(path, wanted->given) || str_equal(path, wanted->absolute) ||
                    str_equal(path, wanted->real));
}

// Under `run`, a unit's name starts from a base folder, which may be above the current one.
static bool makes_wanted(const Wanted *wanted, const ExplainedStep *step)
{
    bool is_path = path_is_absolute(wanted->given) || str_starts(wanted->given, "../") ||
                   strchr(step->unit, '/');
    return is_wanted(wanted, step->unit) || is_wanted(wanted, step->causes.output) ||
           (is_path && ends_in_path(wanted->real, step->unit));
}

// Each step has its own outputs and inputs, and a file's old content depends on when it last ran.
static CauseGroup *group_for(Arena *arena, Explanation *explanation, Map *groups, Cause cause)
{
    bool is_own = cause.kind == CAUSE_INPUT || cause.kind == CAUSE_OUTPUT_MISSING ||
                  cause.kind == CAUSE_OUTPUT_ALTERED;
    bool by_value = !is_own && cause.kind != CAUSE_FILE;
    const char *key =
        str_format(arena, "%d %s\n%s\n%s", cause.kind, is_own ? "" : cause.name,
                   by_value ? or_empty(cause.before) : "", by_value ? or_empty(cause.after) : "");
    CauseGroup *group = map_get(groups, key);
    if (!group) {
        group = ARENA_NEW(arena, CauseGroup);
        group->cause = cause;
        map_put(arena, groups, key, group);
        VEC_PUSH(arena, &explanation->groups, group);
    }
    Cause *common = &group->cause;
    if (!str_equal(common->name, cause.name))
        *common = (Cause){.kind = cause.kind, ""};
    if (!str_equal(or_empty(common->before), or_empty(cause.before)) ||
        !str_equal(or_empty(common->after), or_empty(cause.after)))
        common->before = common->after = NULL;
    return group;
}

static void add_to_groups(Arena *arena, Explanation *explanation, Map *groups,
                          const ExplainedStep *step, const Wanted *wanted)
{
    for (size_t i = 0; i < step->causes.list.count; i++) {
        Cause cause = step->causes.list.items[i];
        if (wanted && !is_wanted(wanted, cause.name) &&
            !(cause.kind == CAUSE_SHADOW && is_wanted(wanted, cause.before)))
            continue;
        CauseGroup *group = group_for(arena, explanation, groups, cause);
        if (group->steps.count && group->steps.items[group->steps.count - 1] == step)
            continue;
        VEC_PUSH(arena, &group->steps, step);
        group->cpu_seconds += *step->cpu_seconds > 0 ? *step->cpu_seconds : 0;
    }
}

static Wanted wanted_of(Arena *arena, const Explanation *explanation)
{
    Wanted wanted = {.given = path_normalise(arena, explanation->file)};
    wanted.absolute = path_normalise(arena, path_join(arena, explanation->folder, wanted.given));
    wanted.real = file_real_path(arena, explanation->file);
    wanted.real = wanted.real ? wanted.real : wanted.absolute;
    return wanted;
}

bool explain_journal(Arena *arena, const char *journal, Explanation *explanation, Error *error)
{
    Reading reading = {.arena = arena};
    if (!journal_read(journal, take_event, &reading, error))
        return false;
    if (reading.steps.count)
        qsort(reading.steps.items, reading.steps.count, sizeof(void *), compare_steps);
    Wanted file = explanation->file ? wanted_of(arena, explanation) : (Wanted){0};
    const Wanted *wanted = file.given ? &file : NULL;
    Map groups = {0}, variants = {0};
    for (size_t i = 0; i < reading.steps.count; i++) {
        const ExplainedStep *step = reading.steps.items[i];
        bool is_subject = !wanted || makes_wanted(wanted, step);
        if (step->variant)
            map_add(arena, &variants, step->variant);
        if (is_subject)
            VEC_PUSH(arena, &explanation->steps, step);
        if (!wanted || !is_subject)
            add_to_groups(arena, explanation, &groups, step, wanted);
    }
    explanation->has_variants = variants.count > 1;
    if (explanation->groups.count)
        qsort(explanation->groups.items, explanation->groups.count, sizeof(void *), compare_groups);
    return true;
}
