// The pools that this process draws from: the machine's, then those the user chose.
#pragma once

#include "budget/policy.h"
#include "os/limits.h"
#include "settings/settings.h"

typedef struct Pools {
    Pool items[MEMBER_POOLS];          // outermost first
    const Limit *limits[MEMBER_POOLS]; // where the memory moves with what is available, else NULL
    size_t count;
} Pools;

// `root` is as for limits_find.
Pools pools_find(Arena *arena, const Settings *settings, const char *root);
// What this process could use if it were alone on an idle machine.
Outlook pools_outlook(const Pools *pools);
// Appends the changes that hand the chosen pools down to a child.
void pools_export(Arena *arena, const Pools *pools, const Settings *settings, StrList *environment);

// Enters the pools in the state, and makes them those of the member with that index.
void pools_join(Arena *arena, const Pools *pools, BudgetState *state, size_t member);
// Sizes the machine's pools by what is free now and what their members' steps hold.
void pools_measure(const Pools *pools, BudgetState *state, size_t member);
