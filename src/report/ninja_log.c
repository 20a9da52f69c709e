// A line has the start and end in milliseconds, a file time in nanoseconds, the output and a hash.
// That file time falls within the command, and so dates the run: version 5 notes when the output
// was written, and later ones when the command started. Under `restat` it can be any older time.
#include "report/ninja_log.h"

#include "base/map.h"
#include "report/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// File times are coarse.
static const double TOLERANCE = 0.03;

typedef struct Line {
    NinjaCommand command;
    double stamp; // seconds since 1970, or 0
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
                     (Line){{text, start / 1e3, end / 1e3}, stamp > 1e15 ? stamp / 1e9 : 0});
    }
    return lines;
}

// Takes the last run off `lines`. Within a run the lines are in the order of their ends.
static NinjaRun take_run(Arena *arena, Lines *lines, bool stamps_start)
{
    const Line *items = lines->items;
    size_t first = lines->count - 1;
    double earliest = 0; // that the run can have begun
    while (first && items[first - 1].command.end <= items[first].command.end)
        first--;
    for (size_t i = first; i < lines->count; i++)
        earliest = larger(earliest, items[i].stamp - items[i].command.end);

    // A short run before a longer one keeps that order too, but has earlier stamps.
    double latest = INFINITY, first_start = INFINITY;
    size_t from = lines->count - 1;
    for (size_t i = lines->count; i-- > first;) {
        double began = items[i].stamp - items[i].command.start;
        bool agrees = !items[i].stamp || began >= earliest - TOLERANCE;
        if (agrees || (i + 1 == from && items[i].command.end <= first_start)) {
            from = i;
            first_start = smaller(first_start, items[i].command.start);
        }
        latest = agrees && items[i].stamp ? smaller(latest, began) : latest;
    }
    NinjaRun run = {.time = stamps_start && isfinite(latest) ? latest : earliest};
    for (size_t i = from; i < lines->count; i++)
        VEC_PUSH(arena, &run.commands, items[i].command);
    lines->count = from;
    return run;
}

bool ninja_log_parse(Arena *arena, Bytes text, NinjaRuns *runs)
{
    Bytes header = bytes_of("");
    bytes_next_line(&text, &header);
    const char *version = str_after(str_slice(arena, header.data, header.size), "# ninja log v");
    if (!version || *version < '5' || *version > '7' || (version[1] && version[1] != '\r'))
        return false;
    Lines lines = read_lines(arena, text);
    NinjaRuns pieces = {0};
    Ranking newest = {0};
    while (lines.count) {
        NinjaRun piece = take_run(arena, &lines, *version != '5');
        VEC_PUSH(arena, &newest, (Ranked){-piece.time, (uint32_t)pieces.count});
        VEC_PUSH(arena, &pieces, piece);
    }
    // When Ninja rewrites its log it shuffles the lines, and a run falls into pieces of one date.
    ranking_sort(newest);
    double previous = 0;
    for (size_t i = 0; i < newest.count; i++) {
        NinjaRun piece = pieces.items[newest.items[i].index];
        if (!runs->count || !piece.time || previous - piece.time > TOLERANCE)
            VEC_PUSH(arena, runs, (NinjaRun){.time = piece.time});
        for (size_t k = 0; k < piece.commands.count; k++)
            VEC_PUSH(arena, &runs->items[runs->count - 1].commands, piece.commands.items[k]);
        previous = piece.time;
    }
    return true;
}
