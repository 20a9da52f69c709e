// All that the processes sharing a budget know about each other, as plain data.
// The ledger stores these structs as they are: change LEDGER_NAME when they change.
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MEMBER_POOLS = 16
};

// Cores and memory that some processes share: the host, a cgroup, or a -j and --memory.
typedef struct Pool {
    uint64_t key;    // 0: this entry is free
    uint64_t memory; // bytes; 0: no limit
    uint32_t cores;  // 0: no limit
    bool chosen;     // by the user. It raises the other pools of its members to its own size
} Pool;

// A process with steps to run.
typedef struct Member {
    uint64_t id;
    uint64_t follows;      // the member whose death it would notice
    uint64_t id_space;     // in which `process` and its claims' groups have their meaning
    uint64_t lender;       // the member whose step started this process, or 0
    uint32_t lender_claim; // that step
    int32_t process;
    uint64_t scratch; // bytes of its scratch files that are kept in memory
    double since;     // when it began to wait, moved on by the work it was granted
    double due;       // when it should next come to the ledger
    uint32_t slots;   // the most cores that a jobserver lets it use; 0: no limit
    bool dormant;     // it is suspended, so it can neither start nor stop anything
    uint8_t pool_count;
    uint16_t pools[MEMBER_POOLS]; // indices, outermost first
} Member;

// What a step is expected to take.
typedef struct Need {
    uint64_t memory; // at its peak
    float seconds;
    float after_seconds; // the longest chain that waits for it
    uint32_t cores;
    bool guessed;    // `memory` wasn't measured on this step
    bool filler;     // it takes only what would be idle
    bool repeatable; // it may be stopped and started again
    bool alone;      // nothing may run beside it
} Need;

typedef enum ClaimState {
    CLAIM_WAITING,
    CLAIM_GRANTED,
    CLAIM_RUNNING,
    CLAIM_STOPPING, // its owner must stop it and queue it again
} ClaimState;

// A step that runs or wants to.
typedef struct Claim {
    Need need;
    uint32_t member; // index
    uint32_t id;     // among its member's
    double started;  // or granted
    double sampled;
    uint64_t resident, peak; // bytes at the last sample, and the most so far
    int32_t group;           // its process group, once known
    uint8_t state;           // a ClaimState
    bool lent;               // it has started a member, which ran steps in its place
} Claim;

typedef struct BudgetState {
    double closed_until; // after a loss of the ledger, nothing is granted while members report back
    uint32_t processes;  // how many the last sample had to look at
    VEC(Pool) pools;
    VEC(Member) members;
    VEC(Claim) claims;
} BudgetState;

static inline bool member_is_in_pool(const Member *member, size_t pool)
{
    for (size_t i = 0; i < member->pool_count; i++)
        if (member->pools[i] == pool)
            return true;
    return false;
}
