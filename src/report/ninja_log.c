// A line has the start and end in milliseconds, a file time in nanoseconds, the output and a hash.
// Nothing marks a new run, and Ninja shuffles the lines when it compacts the log. But the file time
// falls within the command, and so dates the run: version 5 notes when the output was written, and
// later ones when the command started, except under `restat`. In version 5 it can also be missing
// or stale, and then the order of the lines decides.
#include "report/ninja_log.h"

#include "base/map.h"
#include "report/ranking.h"

#include <stdlib.h>
#include <string.h>

// File times are coarse.
static const double TOLERANCE = 0.03;

// A command writes its output about this long before it ends, at most.
static const double LAST_WRITE = 1;

typedef struct Run {
    double earliest, latest; // that it can have begun; 0 if it has no date
    double rank;             // its place in time, with or without a date
    double first_start, last_end;
    size_t dated; // lines that agree with it
    NinjaRun result;
} Run;

typedef struct Line {
    NinjaCommand command;
    double stamp; // seconds since 1970, or 0
    Run *run;     // NULL until it is known
} Line;

typedef VEC(Line) Lines;

static bool take_number(char **text, double most, double *number)
{
    size_t digits = strspn(*text, "0123456789");
    *number = digits ? (double)strtoull(*text, NULL, 10) : 0;
    *text += digits;
    return digits && *number < most && *(*text)++ == '\t';
}

static Lines read_lines(Arena *arena, Bytes rest)
{
    Lines lines = {0};
    Map seen = {0};
    for (Bytes bytes; bytes_next_line(&rest, &bytes);) {
        char *whole = str_slice(arena, bytes.data, bytes.size), *text = whole;
        double start, end, stamp;
        if (!take_number(&text, 1e12, &start) || !take_number(&text, 1e12, &end))
            continue;
        size_t times = (size_t)(text - whole);
        char *hash = take_number(&text, 1e19, &stamp) ? strrchr(text, '\t') : NULL;
        if (!hash || end < start)
            continue;
        // A command with several outputs has a line for each.
        const char *key = str_format(arena, "%.*s%s", (int)times, whole, hash);
        *hash = '\0';
        if (map_add(arena, &seen, key) || !lines.count ||
            str_equal(text, lines.items[lines.count - 1].command.output))
            VEC_PUSH(arena, &lines,
                     (Line){{text, start / 1e3, end / 1e3}, stamp > 1e15 ? stamp / 1e9 : 0, NULL});
    }
    return lines;
}

static bool continues(const Run *run, const Line *line, bool stamps_start)
{
    double offset = line->stamp - run->latest;
    if (offset > line->command.end + TOLERANCE)
        return false;
    // The long first command of the next run looks like one of this run that wrote midway.
    return !stamps_start || offset < larger(run->last_end, line->command.start) + TOLERANCE ||
           offset > line->command.end - smaller(LAST_WRITE, line->command.end / 10);
}

// Runs don't overlap, so in the order of the stamps each run's lines are together.
static void place_by_stamps(Arena *arena, Lines lines, bool stamps_start)
{
    Ranking stamps = {0};
    for (uint32_t i = 0; i < lines.count; i++)
        if (lines.items[i].stamp)
            VEC_PUSH(arena, &stamps, (Ranked){lines.items[i].stamp, i});
    ranking_sort(stamps);
    Run *run = NULL;
    for (size_t i = 0; i < stamps.count; i++) {
        Line *line = &lines.items[stamps.items[i].index];
        NinjaCommand command = line->command;
        double latest = line->stamp - command.start;
        if (run && latest < run->earliest - TOLERANCE)
            continue;
        if (!run || !continues(run, line, stamps_start)) {
            run = ARENA_NEW(arena, Run);
            *run = (Run){.latest = latest, .rank = line->stamp, .first_start = command.start};
        }
        run->earliest = larger(run->earliest, line->stamp - command.end);
        run->latest = smaller(run->latest, latest);
        run->first_start = smaller(run->first_start, command.start);
        run->last_end = larger(run->last_end, command.end);
        run->dated++;
        line->run = run;
    }
}

// A line that is alone in a run older than its neighbour's has a stale stamp.
static bool is_loose(const Line *line, const Run *neighbour, bool may_be_stale)
{
    return neighbour && (!line->run || (may_be_stale && line->run->dated == 1 &&
                                        line->run->rank < neighbour->rank));
}

// Within a run the lines are in the order of their ends.
static void place_by_order(Arena *arena, Lines lines, bool may_be_stale)
{
    for (size_t i = 1; i < lines.count; i++) {
        Line *line = &lines.items[i];
        if (is_loose(line, line[-1].run, may_be_stale) && line[-1].command.end <= line->command.end)
            line->run = line[-1].run;
    }
    for (size_t i = lines.count; i-- > 1;) {
        Line *line = &lines.items[i - 1];
        if (is_loose(line, line[1].run, may_be_stale) &&
            line->command.end <= (line->run ? line[1].run->first_start : line[1].command.end)) {
            line->run = line[1].run;
            line->run->first_start = smaller(line->run->first_start, line->command.start);
        }
    }
    for (size_t i = 0; i < lines.count; i++) {
        Line *line = &lines.items[i];
        if (!line->run && i && line[-1].command.end <= line->command.end)
            line->run = line[-1].run;
        if (!line->run) {
            line->run = ARENA_NEW(arena, Run);
            line->run->rank = i ? line[-1].run->rank + TOLERANCE : 0;
        }
    }
}

bool ninja_log_parse(Arena *arena, Bytes text, NinjaRuns *runs)
{
    Bytes header = bytes_of("");
    bytes_next_line(&text, &header);
    const char *version = str_after(str_slice(arena, header.data, header.size), "# ninja log v");
    if (!version || *version < '5' || *version > '7' || (version[1] && version[1] != '\r'))
        return false;
    bool stamps_start = *version != '5';
    Lines lines = read_lines(arena, text);
    place_by_stamps(arena, lines, stamps_start);
    place_by_order(arena, lines, !stamps_start);
    Ranking newest = {0};
    for (uint32_t i = 0; i < lines.count; i++) {
        Run *run = lines.items[i].run;
        if (!run->result.commands.count)
            VEC_PUSH(arena, &newest, (Ranked){-run->rank, i});
        run->result.time = stamps_start ? run->latest : run->earliest;
        VEC_PUSH(arena, &run->result.commands, lines.items[i].command);
    }
    ranking_sort(newest);
    for (size_t i = 0; i < newest.count; i++)
        VEC_PUSH(arena, runs, lines.items[newest.items[i].index].run->result);
    return true;
}
