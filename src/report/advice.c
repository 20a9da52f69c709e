// A saving of wall time is the difference between two replays, so that the replay's own optimism
// cancels out.
#include "report/advice.h"

#include "base/units.h"
#include "report/ranking.h"
#include "report/replay.h"

// Smaller savings aren't worth a line.
static const double LEAST_SECONDS = 1;
// Nor are smaller shares of the whole. What is true of most builds must be large to be said.
static const double SMALL_SHARE = 0.01, FAIR_SHARE = 0.05, LARGE_SHARE = 0.2;

typedef struct Adviser {
    Findings *findings;
    const Timeline *timeline;
    Arena *arena;
    Scenario actual;
    double baseline; // the replay of `actual`
} Adviser;

static bool matters(double seconds, double share, double whole)
{
    return seconds >= LEAST_SECONDS && seconds >= share * whole;
}

static void give(Adviser *adviser, Advice advice)
{
    VEC_PUSH(adviser->arena, &adviser->findings->advice, advice);
}

static double saving_of(const Adviser *adviser, Scenario scenario)
{
    double saved = adviser->baseline - replay_seconds(adviser->timeline, scenario);
    double wall = adviser->timeline->wall_seconds;
    // A replay holds each peak throughout its step, so it can be slower than the build was.
    return adviser->baseline > wall ? saved * wall / adviser->baseline : saved;
}

// The least extra memory, in powers of two, that brings nine tenths of what any amount would.
static bool advise_memory(Adviser *adviser)
{
    Scenario scenario = adviser->actual;
    double waited = adviser->findings->load.memory_wait_seconds;
    if (!scenario.memory || waited <= 0)
        return false;
    scenario.memory = 0;
    double most = saving_of(adviser, scenario), saved = 0;
    if (!matters(most, FAIR_SHARE, adviser->timeline->wall_seconds))
        return false;
    uint64_t extra = 1 << 20;
    while (extra < adviser->actual.memory / 16)
        extra *= 2;
    for (int tries = 0; saved < 0.9 * most && tries < 16; tries++) {
        extra *= 2;
        scenario.memory = adviser->actual.memory + extra;
        saved = saving_of(adviser, scenario);
    }
    Arena *arena = adviser->arena;
    const char *text = str_format(
        arena,
        "Memory, not cores, limited this build: for %s a core was free while steps waited for "
        "room in %s. %s more would save about %s.",
        duration_text(arena, waited), size_text(arena, adviser->actual.memory),
        size_text(arena, extra), duration_text(arena, saved));
    give(adviser, (Advice){"memory", text, .wall_seconds = saved});
    return true;
}

// The one saving that is measured against the real build: the replay leaves no core idle.
static bool advise_idle(Adviser *adviser)
{
    const Findings *findings = adviser->findings;
    double wall = adviser->timeline->wall_seconds, saved = wall - adviser->baseline;
    // Hits and remote commands take no slot, so a replay makes too little of them.
    if (!matters(saved, LARGE_SHARE, wall) || findings->load.slot_seconds < 0.8 * wall ||
        findings->totals.remote_commands.count)
        return false;
    const char *cause =
        findings->load.memory_wait_seconds > saved / 2
            ? "they waited for memory that they turned out not to need. Their needs are learned "
              "now, so keep the cache folder between builds"
            : "the build tool has a lower limit on jobs, or other builds shared the budget";
    const char *text =
        str_format(adviser->arena,
                   "Cores stood idle while steps were ready: %s. Using all %u would save about %s.",
                   cause, adviser->actual.cores, duration_text(adviser->arena, saved));
    give(adviser, (Advice){"idle", text, .wall_seconds = saved});
    return true;
}

static void advise_cores(Adviser *adviser)
{
    Scenario scenario = adviser->actual;
    scenario.cores *= 2;
    double saved = saving_of(adviser, scenario);
    if (!matters(saved, LARGE_SHARE, adviser->timeline->wall_seconds))
        return;
    Arena *arena = adviser->arena;
    const char *text =
        str_format(arena, "Cores limited this build: %u instead of %u would save about %s%s.",
                   scenario.cores, adviser->actual.cores, duration_text(arena, saved),
                   scenario.memory ? ", with the same memory" : "");
    give(adviser, (Advice){"cores", text, .wall_seconds = saved});
}

static void advise_waiting(Adviser *adviser)
{
    Scenario scenario = adviser->actual;
    scenario.unhindered = true;
    double saved = adviser->timeline->has_usage ? saving_of(adviser, scenario) : 0;
    if (!matters(saved, LARGE_SHARE, adviser->timeline->wall_seconds))
        return;
    const char *text =
        str_format(adviser->arena,
                   "Commands held cores without computing: other work shared the machine, or the "
                   "disk was slow. Without that, the build would take about %s less.",
                   duration_text(adviser->arena, saved));
    give(adviser, (Advice){"waiting", text, .wall_seconds = saved});
}

// The unit with the most time on the critical path, among its commands or else among its gaps.
static const Span *heaviest_on_path(const Adviser *adviser, bool gaps, double *seconds)
{
    Map sums = {0};
    const Span *heaviest = NULL;
    *seconds = 0;
    for (size_t i = 0; i < adviser->findings->path.count; i++) {
        const Span *span = &adviser->timeline->spans.items[adviser->findings->path.items[i]];
        bool is_gap = span->role == ROLE_GAP || span->event.hosting;
        if (gaps ? !is_gap : is_gap || !span_is_process(span))
            continue;
        const char *name = gaps ? span_label(adviser->arena, span) : span->event.unit;
        if (!map_get(&sums, name))
            map_put(adviser->arena, &sums, name, ARENA_NEW(adviser->arena, double));
        double *sum = map_get(&sums, name);
        *sum += span->busy;
        if (*sum > *seconds) {
            *seconds = *sum;
            heaviest = span;
        }
    }
    return heaviest;
}

static void advise_chain(Adviser *adviser)
{
    double wall = adviser->timeline->wall_seconds, seconds;
    const Span *span = heaviest_on_path(adviser, false, &seconds);
    if (!span || seconds < wall / 4 || adviser->findings->path_seconds < 0.7 * wall ||
        adviser->actual.cores < 2)
        return;
    Scenario scenario = adviser->actual;
    scenario.halved = span->event.unit;
    double saved = saving_of(adviser, scenario);
    Arena *arena = adviser->arena;
    const char *text = str_format(
        arena,
        "%s takes %s of the critical path, which more cores can't shorten. Halving its time, as by "
        "splitting it, would save about %s.",
        span->event.unit, duration_text(arena, seconds), duration_text(arena, saved));
    if (matters(saved, FAIR_SHARE, wall))
        give(adviser, (Advice){"chain", text, .wall_seconds = saved});
}

static void advise_tool(Adviser *adviser)
{
    double seconds;
    const Span *span = heaviest_on_path(adviser, true, &seconds);
    if (!span || !matters(seconds, LARGE_SHARE, adviser->timeline->wall_seconds))
        return;
    Arena *arena = adviser->arena;
    const char *text =
        str_format(arena,
                   "For %s no C, C++ or GPU compiler ran, during \"%s\". Archway's cache can't "
                   "shorten that; the trace shows what Ninja and CMake did meanwhile.",
                   duration_text(arena, seconds), span_label(arena, span));
    give(adviser, (Advice){"tool", text, .wall_seconds = seconds});
}

static bool adds_only_jetsons(const ShippedArchitecture *row)
{
    for (size_t i = 0; i < row->adds.count; i++)
        if (!cuda_gpu_is_tegra(row->adds.items[i].arch.number))
            return false;
    return true;
}

// A variant for Jetsons alone needs what adds them.
static bool serves_other_gpus(const Shipped *shipped, const ShippedArchitecture *row)
{
    for (size_t i = 0; i < shipped->architectures.count; i++) {
        const ShippedArchitecture *other = &shipped->architectures.items[i];
        if (other->variant == row->variant && !adds_only_jetsons(other))
            return true;
    }
    return false;
}

static void advise_architecture(Adviser *adviser, const ArchitectureCost *cost)
{
    const ShippedArchitecture *row = cost->shipped;
    double seconds = cost->seconds + cost->saved_seconds;
    if (!row || !row->judged || !adds_only_jetsons(row) ||
        (row->adds.count && !serves_other_gpus(&adviser->findings->shipped, row)))
        return;
    Arena *arena = adviser->arena;
    Buffer text = {0};
    buffer_add_text(&text, cost->name);
    if (cost->variant && adviser->findings->shipped.variants.count > 1)
        buffer_format(&text, " in %s", cost->variant);
    buffer_add_text(&text, " costs ");
    if (seconds > 0)
        buffer_format(&text, "%s of CPU time and ", duration_text(arena, seconds));
    buffer_format(&text, "%s, and adds ", size_text(arena, cost->bytes));
    if (row->adds.count)
        buffer_format(&text, "only %s.", findings_gpus_added(arena, cost));
    else
        buffer_add_text(&text, "no GPU: older machine code runs there too, unless kernels need "
                               "its newer instructions or tuning.");
    give(adviser, (Advice){"architecture", buffer_finish(&text, arena), .cpu_seconds = seconds,
                           .bytes = cost->bytes});
}

static void advise_uncached(Adviser *adviser, const Total *total)
{
    Arena *arena = adviser->arena;
    const char *text = str_format(
        arena,
        "%zu compile%s can't be cached, and cost%s %s of CPU time in every clean build: %s (%s%s).",
        total->count, total->count == 1 ? "" : "s", total->count == 1 ? "s" : "",
        duration_text(arena, total->seconds), total->name, total->example,
        total->count == 1 ? "" : ", ...");
    if (matters(total->seconds, FAIR_SHARE, adviser->findings->totals.cpu_seconds))
        give(adviser, (Advice){"uncached", text, .cpu_seconds = total->seconds});
}

static void advise_retries(Adviser *adviser)
{
    const Totals *totals = &adviser->findings->totals;
    Arena *arena = adviser->arena;
    const char *text = str_format(
        arena,
        "%zu command%s ran again after being stopped, which lost %s of work. What memory they "
        "need is learned now: keep the cache folder between builds.",
        totals->retried, totals->retried == 1 ? "" : "s",
        duration_text(arena, totals->lost_seconds));
    if (matters(totals->lost_seconds, SMALL_SHARE, totals->cpu_seconds))
        give(adviser, (Advice){"retries", text, .cpu_seconds = totals->lost_seconds});
}

static void sort_advice(Adviser *adviser)
{
    Findings *findings = adviser->findings;
    size_t count = findings->advice.count;
    Ranking ranking = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Advice *advice = &findings->advice.items[i];
        double seconds = advice->wall_seconds + advice->cpu_seconds / adviser->actual.cores;
        VEC_PUSH(adviser->arena, &ranking, (Ranked){-seconds, i});
    }
    ranking_sort(ranking);
    Advice *sorted = ARENA_ARRAY(adviser->arena, Advice, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = findings->advice.items[ranking.items[i].index];
    findings->advice.items = sorted;
    findings->advice.capacity = count;
}

void advice_give(Findings *findings)
{
    Adviser adviser = {.findings = findings,
                       .timeline = &findings->timeline,
                       .arena = findings->timeline.arena,
                       .actual = {.cores = findings->load.cores, .memory = findings->load.budget}};
    adviser.baseline = replay_seconds(adviser.timeline, adviser.actual);
    if (!advise_memory(&adviser) && !advise_idle(&adviser))
        advise_cores(&adviser);
    advise_waiting(&adviser);
    advise_chain(&adviser);
    advise_tool(&adviser);
    for (size_t i = 0; i < findings->architectures.count; i++)
        advise_architecture(&adviser, &findings->architectures.items[i]);
    for (size_t i = 0; i < findings->totals.uncached.count; i++)
        advise_uncached(&adviser, &findings->totals.uncached.items[i]);
    advise_retries(&adviser);
    sort_advice(&adviser);
}
