// A build as spans of time: the journal's events, and what Ninja and CMake recorded beside them.
#pragma once

#include "journal/journal.h"

// Spans are named by their place in the timeline.
typedef VEC(uint32_t) SpanList;

typedef enum SpanRole {
    ROLE_COMMAND,   // a process that took one of this machine's slots
    ROLE_REMOTE,    // a command that ran elsewhere
    ROLE_INTERNAL,  // what Archway did by itself: a hit, or a copy to dist/
    ROLE_TOOL,      // a build tool, while the compiles that it started have spans of their own
    ROLE_GROUP,     // it only waited for its parts
    ROLE_GAP,       // nothing that Archway sees was running
    ROLE_NINJA,     // from a .ninja_log beside the journal
    ROLE_CONFIGURE, // from CMake's profile
    ROLE_COUNT
} SpanRole;

extern const char *const ROLE_NAMES[ROLE_COUNT];

typedef struct Span {
    JournalEvent event; // its ids apart, which `unit` and `needs` below resolve
    SpanRole role;
    double start, end; // seconds since the build began
    double busy;       // the part before `end` in which it waited for no other span
    uint32_t unit;     // the top-level span that it is, or is a part of
    uint32_t lane;     // among those of its role, where no two spans overlap
    SpanList needs;    // each comes before it in Timeline.order
} Span;

typedef struct Timeline {
    Arena *arena;
    const char *origin; // "build", "run" or "ninja"
    const char *title;  // the command, or the folder
    double clock;       // clock_seconds at the start
    double time;        // that moment in seconds since 1970, or 0
    double wall_seconds;
    StrList folders; // that a run named
    VEC(Span) spans;
    SpanList order;             // by their ends
    uint32_t lanes[ROLE_COUNT]; // how many each role has
    bool inferred;              // some edges were deduced from when commands started
    bool has_usage;             // CPU time and memory were measured; Ninja's log has neither
    Map texts;                  // each distinct text, once
    Map records;                // the real paths of the journal, Ninja logs and profiles
} Timeline;

bool timeline_read_journal(Arena *arena, const char *path, Timeline *timeline, Error *error);
// Notes that the timeline has this file's content. False if it had already.
bool timeline_add_record(Timeline *timeline, const char *path);
// Adds a top-level span that is no event. The result lasts until the next call.
Span *timeline_add(Timeline *timeline, SpanRole role, const char *kind, const char *unit,
                   double start, double end);
// Once all spans are there.
void timeline_assign_lanes(Timeline *timeline);

// When it asked for a slot; its start if it didn't.
double span_asked(const Span *span);
bool span_is_process(const Span *span);
// Also a compiler's command that was passed through because it links.
bool span_is_link(const Span *span);
// A build tool has a slot, but lends it to its compiles: so it holds it only in its gaps.
bool span_holds_slot(const Span *span);
// The CPU time of its own process, without that of any span within it, or the wall time where that
// is all that is known.
double span_cost(const Timeline *timeline, const Span *span);
// "sm_80" for "compute_80" too, since they are one item of `archs:`. NULL for host work.
const char *span_architecture(Arena *arena, const Span *span);
// "ptxas src/a.cu (sm_80)"
const char *span_label(Arena *arena, const Span *span);
