// What a run's journal adds up to.
#pragma once

#include "journal/journal.h"

typedef enum ReuseLevel {
    REUSE_OBJECT,
    REUSE_STEP,
    REUSE_FINGERPRINT,
    REUSE_MISS,
    REUSE_LEVEL_COUNT,
} ReuseLevel;

// As journals spell them.
extern const char *const REUSE_LEVEL_NAMES[REUSE_LEVEL_COUNT];

typedef struct ReasonCount {
    const char *reason;
    const char *example; // the first unit that had it
    size_t count;
} ReasonCount;

typedef VEC(ReasonCount) ReasonCounts;

typedef struct Summary {
    size_t compiles;                  // that the cache could serve, and that succeeded
    size_t levels[REUSE_LEVEL_COUNT]; // how it served them
    size_t failed;                    // commands of any kind
    ReasonCounts passed_through;      // commands that ran as they were
    ReasonCounts not_stored;          // compiles whose result couldn't be kept
    StrList notes;                    // each once
    size_t checked;                   // hits that were compiled again
    StrList different;                // the units among them that didn't match
    double cpu_seconds, saved_seconds;
    uint64_t cache_bytes; // stored or read
} Summary;

bool summary_read(Arena *arena, const char *journal, Summary *summary, Error *error);
