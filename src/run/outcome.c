#include "run/outcome.h"

#include "base/units.h"
#include "format/json_text.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void add_levels(Arena *arena, const Summary *summary, Buffer *out)
{
    static const char *const PHRASES[REUSE_LEVEL_COUNT] = {"hit whole", "hit by step",
                                                           "hit by device fingerprint", "missed"};
    buffer_format(out, "archway: %zu compile%s", summary->compiles, plural(summary->compiles));
    const char *separator = ": ";
    for (size_t level = 0; level < REUSE_LEVEL_COUNT; level++)
        if (summary->levels[level]) {
            buffer_format(out, "%s%zu %s", separator, summary->levels[level], PHRASES[level]);
            separator = ", ";
        }
    if (summary->failed)
        buffer_format(out, "; %zu failed", summary->failed);
    if (summary->saved_seconds > 0)
        buffer_format(out, "; saved %s of CPU time", duration_text(arena, summary->saved_seconds));
    buffer_add_char(out, '\n');
}

static void add_reasons(const char *heading, ReasonCounts counts, Buffer *out)
{
    for (size_t i = 0; i < counts.count; i++) {
        const ReasonCount *count = &counts.items[i];
        buffer_format(out, "archway: %zu %s: %s", count->count, heading, count->reason);
        if (*count->example)
            buffer_format(out, " (%s%s)", count->example, count->count > 1 ? ", ..." : "");
        buffer_add_char(out, '\n');
    }
}

static void add_checks(const Summary *summary, Buffer *out)
{
    buffer_format(out, "archway: checked %zu hit%s against the plain compiler: %zu differed\n",
                  summary->checked, plural(summary->checked), summary->different.count);
    for (size_t i = 0; i < summary->different.count; i++)
        buffer_format(out, "  %s\n", summary->different.items[i]);
}

// Rounded up, as ARCHWAY_CACHE_SIZE takes it.
static const char *size_setting(Arena *arena, uint64_t bytes)
{
    const char *unit = "KMG";
    uint64_t amount = (bytes + 1023) / 1024;
    for (; amount >= 1024 && unit[1]; unit++)
        amount = (amount + 1023) / 1024;
    return str_format(arena, "%llu%c", (unsigned long long)amount, *unit);
}

void outcome_text(Arena *arena, const RunResult *result, const Settings *settings, Buffer *out)
{
    const Summary *summary = &result->summary;
    if (!result->active) {
        if (settings->disabled)
            buffer_add_text(out, "archway: disabled by ARCHWAY_DISABLE or the settings file\n");
        return;
    }
    if (summary->compiles || summary->failed || summary->passed_through.count)
        add_levels(arena, summary, out);
    else
        buffer_add_text(out, "archway: saw no compiles\n");
    add_reasons("passed through", summary->passed_through, out);
    add_reasons("not stored", summary->not_stored, out);
    if (summary->checked || settings->verify_rate > 0)
        add_checks(summary, out);
    for (size_t i = 0; i < summary->notes.count; i++)
        buffer_format(out, "archway: note: %s\n", summary->notes.items[i]);
    if (result->cache_size_needed)
        buffer_format(out,
                      "archway: warning: this build takes %s of cache, over the limit of %s\n"
                      "  set ARCHWAY_CACHE_SIZE=%s or more, or the next build will miss\n",
                      size_text(arena, summary->cache_bytes),
                      size_text(arena, settings->cache_size),
                      size_setting(arena, result->cache_size_needed));
}

static json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

static json_t *json_reasons(ReasonCounts counts)
{
    json_t *object = json_object();
    for (size_t i = 0; i < counts.count; i++)
        json_object_set_new(object, counts.items[i].reason, json_count(counts.items[i].count));
    return object;
}

static json_t *json_levels(const Summary *summary)
{
    json_t *object = json_object();
    for (size_t level = 0; level < REUSE_LEVEL_COUNT; level++)
        json_object_set_new(object, REUSE_LEVEL_NAMES[level], json_count(summary->levels[level]));
    return object;
}

void outcome_json(const RunResult *result, const Settings *settings, Buffer *out)
{
    const Summary *summary = &result->summary;
    uint64_t needed = result->cache_size_needed;
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"version", json_integer(RUN_JSON_VERSION)},
        {"status", json_integer(result->process.status)},
        {"active", json_boolean(result->active)},
        {"compiles", json_count(summary->compiles)},
        {"levels", json_levels(summary)},
        {"failed", json_count(summary->failed)},
        {"passed_through", json_reasons(summary->passed_through)},
        {"not_stored", json_reasons(summary->not_stored)},
        {"checked", json_count(summary->checked)},
        {"different", json_of_texts(summary->different)},
        {"notes", json_of_texts(summary->notes)},
        {"wall_seconds", json_real(result->process.wall_seconds)},
        {"cpu_seconds", json_real(summary->cpu_seconds)},
        {"saved_seconds", json_real(summary->saved_seconds)},
        {"cache_bytes", json_count(summary->cache_bytes)},
        {"cache_size", json_count(settings->cache_size)},
        {"cache_size_needed", needed ? json_count(needed) : json_null()},
        {"base_dirs", json_of_texts(result->base_folders)},
        {"journal", json_of_text(result->journal)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(object, fields[i].name, fields[i].value);
    json_add_line(out, object);
}
