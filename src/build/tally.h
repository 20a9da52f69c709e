// Counts of top-level steps.
#pragma once

#include "engine/step.h"

enum {
    OUTCOME_COUNT = OUTCOME_CANCELLED + 1,
    LEVEL_COUNT = 5
};

// How a whole compile was served, as in JournalEvent.
extern const char *const LEVEL_NAMES[LEVEL_COUNT];
extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];

typedef struct Tally {
    size_t total, done;
    size_t outcomes[OUTCOME_COUNT];
    size_t levels[LEVEL_COUNT];
} Tally;

void tally_add(Tally *tally, const Step *step);
// Whether any step ran, failed or came from the cache.
bool tally_has_work(const Tally *tally);
