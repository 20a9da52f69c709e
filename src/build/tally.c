#include "build/tally.h"

const char *const LEVEL_NAMES[LEVEL_COUNT] = {"object", "step", "fingerprint", "miss", "plain"};

const char *const OUTCOME_NAMES[OUTCOME_COUNT] = {
    [OUTCOME_PENDING] = "pending", [OUTCOME_FRESH] = "fresh",   [OUTCOME_HIT] = "hit",
    [OUTCOME_RAN] = "ran",         [OUTCOME_FAILED] = "failed", [OUTCOME_CANCELLED] = "cancelled",
};

void tally_add(Tally *tally, const Step *step)
{
    tally->done++;
    tally->outcomes[step->outcome]++;
    if (!step->level || (step->outcome != OUTCOME_HIT && step->outcome != OUTCOME_RAN))
        return;
    for (size_t i = 0; i < LEVEL_COUNT; i++)
        tally->levels[i] += str_equal(step->level, LEVEL_NAMES[i]);
}

bool tally_has_work(const Tally *tally)
{
    return tally->outcomes[OUTCOME_HIT] || tally->outcomes[OUTCOME_RAN] ||
           tally->outcomes[OUTCOME_FAILED];
}
