// Which steps start and which stop: a pure function of the state and the time.
#pragma once

#include "budget/state.h"

// What one member may use, in the tightest of its pools.
typedef struct Outlook {
    uint32_t cores, free_cores;
    uint64_t memory;       // UINT64_MAX: no limit
    double sample_seconds; // how long real use may go unwatched, in any pool
} Outlook;

// Marks claims CLAIM_GRANTED and CLAIM_STOPPING. Returns the outlook, afterwards, of the member
// with index `member`. `scratch` is working memory.
Outlook policy_decide(Arena *scratch, BudgetState *state, size_t member, double now);

// The part of the memory that is ours or free which steps may plan to use. The rest is the reserve.
uint64_t policy_default_memory(uint64_t room);
// Among one member's steps, the highest goes first.
double policy_urgency(const Need *need, uint32_t cores, uint64_t memory);
// What to ask for after a step was stopped at `peak` bytes.
uint64_t policy_memory_after_stop(const Need *need, uint64_t peak);
