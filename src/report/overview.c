#include "report/overview.h"

#include "base/units.h"
#include "report/ranking.h"

enum {
    MOST_FAILURES = 3
};

static const double SHORTEST_SHOWN = 0.005; // seconds: less would read as zero

typedef struct Overview {
    const Findings *findings;
    Arena *arena;
    size_t most_rows;
    Sections sections;
} Overview;

// The result lasts until the next call.
static Section *add_section(Overview *overview, const char *title, const char *layout,
                            const char *heading)
{
    Section section = {title, str_split(overview->arena, heading, "|"), layout, {0}, NULL, NULL};
    VEC_PUSH(overview->arena, &overview->sections, section);
    return &overview->sections.items[overview->sections.count - 1];
}

static void add_cells(Overview *overview, const char *const *cells)
{
    Section *section = &overview->sections.items[overview->sections.count - 1];
    StrList row = {0};
    strlist_push_array(overview->arena, &row, cells);
    VEC_PUSH(overview->arena, &section->rows, row);
}

#define ADD_ROW(overview, ...) add_cells((overview), (const char *const[]){__VA_ARGS__, NULL})

static const char *time_cell(const Overview *overview, double seconds)
{
    return seconds > 0 ? duration_text(overview->arena, seconds) : "";
}

static const char *size_cell(const Overview *overview, uint64_t bytes)
{
    return bytes ? size_text(overview->arena, bytes) : "";
}

static const char *count_cell(const Overview *overview, size_t count)
{
    return str_format(overview->arena, "%zu", count);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static size_t shown_of(Overview *overview, size_t count)
{
    if (count <= overview->most_rows)
        return count;
    overview->sections.items[overview->sections.count - 1].footnote =
        str_format(overview->arena, "and %zu more", count - overview->most_rows);
    return overview->most_rows;
}

static void add_figures(Overview *overview)
{
    Arena *arena = overview->arena;
    const Findings *findings = overview->findings;
    const Timeline *timeline = &findings->timeline;
    const Totals *totals = &findings->totals;
    const Load *load = &findings->load;
    add_section(overview, str_format(arena, "%s: %s", timeline->origin, timeline->title), "ll", "");
    ADD_ROW(overview, "Wall time", duration_text(arena, timeline->wall_seconds));
    ADD_ROW(overview, timeline->has_usage ? "CPU time" : "Command time",
            str_format(arena, "%s in %zu command%s", duration_text(arena, totals->cpu_seconds),
                       totals->commands, totals->commands == 1 ? "" : "s"));
    ADD_ROW(
        overview, "Cores",
        str_format(arena, "%.0f%% of %u in use", 100 * findings_core_use(findings), load->cores));
    const char *memory = str_concat(arena, "at most ", size_text(arena, load->peak_memory));
    if (load->budget)
        memory =
            str_format(arena, "%s, with a budget of %s", memory, size_text(arena, load->budget));
    if (load->peak_memory)
        ADD_ROW(overview, "Peak memory", memory);
    if (load->memory_wait_seconds >= SHORTEST_SHOWN)
        ADD_ROW(overview, "Waited for memory", duration_text(arena, load->memory_wait_seconds));
    ADD_ROW(overview, "Critical path", duration_text(arena, findings->path_seconds));
    if (totals->saved_seconds > 0)
        ADD_ROW(overview, "Cache saved",
                str_concat(arena, duration_text(arena, totals->saved_seconds), " of CPU time"));
    if (totals->remote_commands.count)
        ADD_ROW(overview, "Ran remotely",
                str_format(arena, "%zu of the commands", totals->remote_commands.count));
    if (totals->failures.count)
        ADD_ROW(overview, "Failed steps", count_cell(overview, totals->failures.count));
}

static void add_sentences(Overview *overview)
{
    const Findings *findings = overview->findings;
    for (size_t i = 0; i < findings->totals.failures.count && i < MOST_FAILURES; i++) {
        const Span *span = &findings->timeline.spans.items[findings->totals.failures.items[i]];
        const char *title =
            str_concat(overview->arena, "Failed: ", span_label(overview->arena, span));
        add_section(overview, title, "", "")->verbatim = or_empty(span->event.message);
    }
    add_section(overview, "Advice", "l", "");
    for (size_t i = 0; i < findings->advice.count; i++)
        ADD_ROW(overview, findings->advice.items[i].text);
}

// Its longest steps, in their order.
static void add_path(Overview *overview)
{
    const Findings *findings = overview->findings;
    const Span *spans = findings->timeline.spans.items;
    Section *section = add_section(overview, "Critical path", "rrll", "Start|Time|Step|Variant");
    Ranking longest = {0};
    for (uint32_t i = 0; i < findings->path.count; i++)
        VEC_PUSH(overview->arena, &longest, (Ranked){-spans[findings->path.items[i]].busy, i});
    ranking_sort(longest);
    while (longest.count && -longest.items[longest.count - 1].rank < SHORTEST_SHOWN)
        longest.count--;
    longest.count = shown_of(overview, longest.count);
    for (size_t i = 0; i < longest.count; i++)
        longest.items[i].rank = 0;
    ranking_sort(longest);
    for (size_t i = 0; i < longest.count; i++) {
        const Span *span = &spans[findings->path.items[longest.items[i].index]];
        ADD_ROW(overview, duration_text(overview->arena, span->end - span->busy),
                duration_text(overview->arena, span->busy), span_label(overview->arena, span),
                or_empty(span->event.variant));
    }
    if (findings->timeline.inferred)
        section->footnote = str_format(overview->arena,
                                       "%s%sinferred from when the build tool started each command",
                                       or_empty(section->footnote), section->footnote ? "; " : "");
}

static void add_cache(Overview *overview)
{
    const Totals *totals = &overview->findings->totals;
    add_section(overview, "Cache", "lrrr", "Result|Steps|CPU time|Saved");
    for (size_t i = 0; i < totals->levels.count; i++) {
        const Total *row = &totals->levels.items[i];
        ADD_ROW(overview, totals_level_label(row->name), count_cell(overview, row->count),
                time_cell(overview, row->seconds), time_cell(overview, row->saved_seconds));
    }
    if (totals->remote_hits.count)
        ADD_ROW(overview, "remote hits, among these",
                count_cell(overview, totals->remote_hits.count), "",
                time_cell(overview, totals->remote_hits.saved_seconds));
}

static void add_costs(Overview *overview)
{
    const Findings *findings = overview->findings;
    TotalList files = findings->totals.files;
    add_section(overview, "Costliest files", "rrll",
                findings->timeline.has_usage ? "CPU time|Memory|File|Variant"
                                             : "Time|Memory|Output|Variant");
    for (size_t i = 0, shown = shown_of(overview, files.count); i < shown; i++)
        ADD_ROW(overview, duration_text(overview->arena, files.items[i].seconds),
                size_cell(overview, files.items[i].peak_memory), files.items[i].name,
                or_empty(files.items[i].variant));
    add_section(overview, "Architectures", "llrrrl",
                "Architecture|Variant|CPU time|Saved|Size|Adds");
    for (size_t i = 0; i < findings->architectures.count; i++) {
        const ArchitectureCost *row = &findings->architectures.items[i];
        ADD_ROW(overview, row->name, or_empty(row->variant), time_cell(overview, row->seconds),
                time_cell(overview, row->saved_seconds), size_cell(overview, row->bytes),
                or_empty(findings_gpus_added(overview->arena, row)));
    }
}

Sections overview_of(const Findings *findings, size_t most_rows)
{
    Overview overview = {findings, findings->timeline.arena, most_rows, {0}};
    add_figures(&overview);
    add_sentences(&overview);
    add_path(&overview);
    add_cache(&overview);
    add_costs(&overview);
    Sections filled = {0};
    for (size_t i = 0; i < overview.sections.count; i++)
        if (overview.sections.items[i].rows.count || overview.sections.items[i].verbatim)
            VEC_PUSH(overview.arena, &filled, overview.sections.items[i]);
    return filled;
}
