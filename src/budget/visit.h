// One process's turn at the ledger, and the duties to the other members that come with it.
//
// Nobody is in charge. Members stand in a ring, each watching the bell of the one before, so any
// death wakes a survivor. One member with running steps samples the memory of all. Whoever visits
// runs the policy for everybody, and rings those who have something to do.
#pragma once

#include "budget/ledger.h"
#include "budget/policy.h"
#include "os/usage.h"

typedef struct Visit {
    Arena arena;
    Ledger *ledger; // NULL: this process is on its own
    BudgetState state;
    size_t me; // index of our member
    double now;
    VEC(uint64_t) calls; // members to ring once the lock is free
} Visit;

typedef struct Sample {
    VEC(GroupUsage) groups;
    bool due;
    unsigned processes;
} Sample;

// Finds our member or adds `newcomer`, and clears away the dead. Returns whether it was added.
bool visit_enter(Visit *visit, const Member *newcomer);
// Removes our member's claims.
void visit_drop_claims(Visit *visit);
void visit_apply_sample(Visit *visit, const Sample *sample);
// Runs the policy, and settles whom we follow and when we are due again. If a sample is ours to
// take now, lists its groups in `wanted`, in `arena`.
Outlook visit_decide(Visit *visit, Arena *arena, Sample *wanted);
// Removes our member, and hands out what it held.
void visit_leave(Visit *visit);
// Writes the ledger, rings the bells and frees the visit. False if the ledger couldn't be written.
bool visit_end(Visit *visit);
