#include "budget/policy.h"

#include <stdlib.h>

// Real use, as a share of a pool's memory, from which nothing starts and from which steps stop.
static const double NEAR_SHARE = 0.92;
static const double OVER_SHARE = 1.03;
// How fast a compiler can grow, in bytes a second, and the pauses between samples that follow.
static const double GROWTH_RATE = 1e9;
static const double SHORTEST_SAMPLE = 0.02;
static const double LONGEST_SAMPLE = 0.25;
// A filler goes before other members' steps only after it has waited this much longer.
static const double FILLER_SECONDS = 60;

// Stands for no limit. Sums of claims stay far from overflowing.
static const int64_t PLENTY = INT64_C(1) << 52;

typedef struct Amount {
    int64_t cores, memory;
} Amount;

// A pool, with what is taken from it.
typedef struct Account {
    Amount limit, taken;
    int64_t resident;                    // real use, less that of steps being stopped
    unsigned active;                     // steps that hold a slot and aren't being stopped
    unsigned holders;                    // the same, with those being stopped
    int64_t heavy;                       // the part of the taken memory that heavy steps have
    int64_t light_waiting, light_memory; // how many light steps wait, and their sum
    bool yielded; // a heavy step let light ones go first, so no other heavy one may pass it
    // Room is kept for the first step that didn't fit. Others may start if they end before it
    // could, or if they leave enough for it.
    bool reserved;
    double reserved_for;
    Amount spare;
} Account;

// A claim with a number to sort by, highest first.
typedef struct Ranked {
    double rank;
    uint32_t claim;
} Ranked;

typedef struct Decision {
    Arena *scratch;
    BudgetState *state;
    double now;
    Account *accounts; // by pool
    Amount *limits;    // by member: the least of its pools'
    int64_t *cores;    // by member: in use
    bool *passive;     // by claim: it exists, but holds no slot
} Decision;

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t bounded(uint64_t bytes)
{
    return bytes < (uint64_t)PLENTY ? (int64_t)bytes : PLENTY;
}

static int compare_ranked(const void *a, const void *b)
{
    const Ranked *first = a;
    const Ranked *second = b;
    if (first->rank != second->rank)
        return first->rank > second->rank ? -1 : 1;
    return first->claim < second->claim ? -1 : 1;
}

static const Member *member_of(const Decision *decision, const Claim *claim)
{
    return &decision->state->members.items[claim->member];
}

uint64_t policy_default_memory(uint64_t room)
{
    // A first build may overshoot by 1.3 times before steps are stopped.
    return room / 4 * 3 + 1;
}

// Steps that each fill the memory take turns, so together they are a chain too. Weighing a step by
// the cores its memory would otherwise serve starts them early, with light ones beside them.
double policy_urgency(const Need *need, uint32_t cores, uint64_t memory)
{
    if (need->filler)
        return -FILLER_SECONDS;
    double share = need->memory < memory ? (double)need->memory / (double)memory : 1;
    return need->after_seconds + need->seconds * (share * cores > 1 ? share * cores : 1);
}

uint64_t policy_memory_after_stop(const Need *need, uint64_t peak)
{
    // It was still growing, and every further wrong guess costs another stop.
    uint64_t grown = need->guessed || peak > need->memory ? 2 * peak : 0;
    return grown > need->memory ? grown : need->memory;
}

// The peak that a claim is now expected to reach.
static int64_t expected_memory(const Claim *claim)
{
    int64_t estimate = bounded(claim->need.memory);
    int64_t peak = bounded(claim->peak);
    int64_t grown = peak + peak / 2;
    return most(estimate, claim->need.guessed ? grown : least(grown, peak + 2 * (peak - estimate)));
}

static Amount charge(const Decision *decision, const Claim *claim)
{
    Amount limit = decision->limits[claim->member];
    Amount amount = {least(most(claim->need.cores, 1), limit.cores), expected_memory(claim)};
    if (claim->need.alone)
        amount = (Amount){limit.cores, most(amount.memory, limit.memory % PLENTY)};
    return amount;
}

// Whether it takes more than a core's share of the memory.
static bool is_heavy(const Decision *decision, const Claim *claim, Amount amount)
{
    Amount limit = decision->limits[claim->member];
    return amount.cores && amount.memory / amount.cores > limit.memory / limit.cores;
}

static void set_limits(Decision *decision)
{
    const BudgetState *state = decision->state;
    for (size_t i = 0; i < state->pools.count; i++) {
        const Pool *pool = &state->pools.items[i];
        decision->accounts[i].limit = (Amount){pool->cores ? pool->cores : PLENTY,
                                               pool->memory ? bounded(pool->memory) : PLENTY};
    }
    for (size_t m = 0; m < state->members.count; m++) {
        const Member *member = &state->members.items[m];
        Amount chosen = {0};
        for (size_t i = member->pool_count; i-- > 0 && !member->dormant;) {
            const Pool *pool = &state->pools.items[member->pools[i]];
            Amount *limit = &decision->accounts[member->pools[i]].limit;
            if (pool->chosen) // the outermost choice is seen last, and binds the others
                chosen = (Amount){pool->cores ? pool->cores : chosen.cores,
                                  pool->memory ? bounded(pool->memory) : chosen.memory};
            else
                *limit =
                    (Amount){most(limit->cores, chosen.cores), most(limit->memory, chosen.memory)};
        }
    }
    for (size_t m = 0; m < state->members.count; m++) {
        const Member *member = &state->members.items[m];
        Amount tightest = {PLENTY, PLENTY};
        for (size_t i = 0; i < member->pool_count; i++) {
            Account *account = &decision->accounts[member->pools[i]];
            tightest = (Amount){least(tightest.cores, account->limit.cores),
                                least(tightest.memory, account->limit.memory)};
            account->taken.memory += bounded(member->scratch);
            account->resident += bounded(member->scratch);
        }
        decision->limits[m] = tightest;
    }
}

// A step that runs a nested build must lend its slot, or one slot would be a deadlock.
static void find_lenders(Decision *decision)
{
    BudgetState *state = decision->state;
    const Member *previous = NULL;
    for (size_t m = 0; m < state->members.count; m++) {
        const Member *borrower = &state->members.items[m];
        if (!borrower->lender || (previous && previous->lender == borrower->lender &&
                                  previous->lender_claim == borrower->lender_claim))
            continue;
        previous = borrower;
        for (size_t c = 0; c < state->claims.count; c++) {
            Claim *claim = &state->claims.items[c];
            if (claim->id == borrower->lender_claim &&
                member_of(decision, claim)->id == borrower->lender) {
                claim->lent = decision->passive[c] = true;
                break;
            }
        }
    }
}

static void book(Decision *decision, const Claim *claim, bool passive)
{
    const Member *member = member_of(decision, claim);
    Amount amount = passive ? (Amount){0, bounded(claim->resident)} : charge(decision, claim);
    // What a nested build took in the past says nothing about the step between its compiles.
    if (claim->lent)
        amount.memory = bounded(claim->resident);
    bool stopping = claim->state == CLAIM_STOPPING;
    decision->cores[claim->member] += amount.cores;
    for (size_t i = 0; i < member->pool_count; i++) {
        Account *account = &decision->accounts[member->pools[i]];
        account->taken.cores += amount.cores;
        account->taken.memory += amount.memory;
        account->heavy += is_heavy(decision, claim, amount) ? amount.memory : 0;
        account->resident += stopping ? 0 : bounded(claim->resident);
        account->active += !passive && !stopping;
        account->holders += !passive;
    }
}

static void book_all(Decision *decision)
{
    for (size_t c = 0; c < decision->state->claims.count; c++) {
        Claim *claim = &decision->state->claims.items[c];
        if (member_of(decision, claim)->dormant) {
            decision->passive[c] = true;
            if (claim->state == CLAIM_GRANTED)
                claim->state = CLAIM_WAITING;
        }
        if (claim->state != CLAIM_WAITING)
            book(decision, claim, decision->passive[c]);
    }
}

static Claim *youngest_stoppable(const Decision *decision, size_t pool)
{
    Claim *youngest = NULL;
    for (size_t c = 0; c < decision->state->claims.count; c++) {
        Claim *claim = &decision->state->claims.items[c];
        if (claim->state == CLAIM_RUNNING && claim->need.repeatable && !claim->lent &&
            !decision->passive[c] && member_is_in_pool(member_of(decision, claim), pool) &&
            (!youngest || claim->started >= youngest->started))
            youngest = claim;
    }
    return youngest;
}

// The last step is never stopped, so that even one larger than the pool gets its chance.
static void relieve(Decision *decision, size_t pool)
{
    Account *account = &decision->accounts[pool];
    while ((double)account->resident > OVER_SHARE * (double)account->limit.memory &&
           account->active > 1) {
        Claim *victim = youngest_stoppable(decision, pool);
        if (!victim)
            return;
        victim->state = CLAIM_STOPPING;
        const Member *member = member_of(decision, victim);
        for (size_t i = 0; i < member->pool_count; i++) {
            decision->accounts[member->pools[i]].resident -= bounded(victim->resident);
            decision->accounts[member->pools[i]].active--;
        }
    }
}

static Amount room_in(const Account *account)
{
    return (Amount){account->limit.cores - account->taken.cores,
                    account->limit.memory - account->taken.memory};
}

static bool covers(Amount room, Amount wanted)
{
    return wanted.cores <= room.cores && wanted.memory <= room.memory;
}

static bool fits(const Account *account, Amount wanted)
{
    return !account->holders ||
           (covers(room_in(account), wanted) &&
            (double)account->resident < NEAR_SHARE * (double)account->limit.memory);
}

// Finds when the pool should have room for `wanted`. A step that is overdue may end at any moment,
// so wrong estimates only ever make others wait: they can't put off the reservation.
static void reserve(Decision *decision, size_t pool, Amount wanted)
{
    Account *account = &decision->accounts[pool];
    const BudgetState *state = decision->state;
    Ranked *ends = ARENA_ARRAY(decision->scratch, Ranked, account->holders);
    size_t count = 0;
    for (uint32_t c = 0; c < state->claims.count; c++) {
        const Claim *claim = &state->claims.items[c];
        if (claim->state != CLAIM_WAITING && !decision->passive[c] &&
            member_is_in_pool(member_of(decision, claim), pool))
            ends[count++] = (Ranked){-(claim->started + claim->need.seconds), c};
    }
    qsort(ends, count, sizeof *ends, compare_ranked);
    Amount room = room_in(account);
    account->reserved = true;
    account->reserved_for = decision->now;
    for (size_t i = 0; i < count && !covers(room, wanted); i++) {
        Amount freed = charge(decision, &state->claims.items[ends[i].claim]);
        room = (Amount){room.cores + freed.cores, room.memory + freed.memory};
        account->reserved_for = -ends[i].rank;
    }
    account->spare = (Amount){room.cores - wanted.cores, room.memory - wanted.memory};
}

static bool ends_in_time(const Decision *decision, const Account *account, const Claim *claim)
{
    return decision->now + claim->need.seconds < account->reserved_for;
}

// Whether the claim can start. If a pool is too full, room is kept for it there and further in,
// but not further out: a step that waits for its own -j1 mustn't hold up the machine.
static bool admit(Decision *decision, const Claim *claim, Amount wanted)
{
    const Member *member = member_of(decision, claim);
    bool too_full = false;
    for (size_t i = 0; i < member->pool_count; i++) {
        const Account *account = &decision->accounts[member->pools[i]];
        if (account->holders && room_in(account).cores <= 0 && i == 0)
            return false;
        if (account->reserved && !covers(account->spare, wanted) &&
            !ends_in_time(decision, account, claim))
            return false;
        too_full |= !fits(account, wanted);
        if (too_full && !account->reserved)
            reserve(decision, member->pools[i], wanted);
    }
    return !too_full;
}

static void grant(Decision *decision, Claim *claim, Amount wanted)
{
    Member *member = &decision->state->members.items[claim->member];
    for (size_t i = 0; i < member->pool_count; i++) {
        Account *account = &decision->accounts[member->pools[i]];
        if (account->reserved && !ends_in_time(decision, account, claim))
            account->spare = (Amount){account->spare.cores - wanted.cores,
                                      account->spare.memory - wanted.memory};
    }
    claim->state = CLAIM_GRANTED;
    claim->started = claim->sampled = decision->now;
    book(decision, claim, false);
    // Seniority is spent as it is used: on half the cores, a member stays where it is in the line.
    member->since += 2 * claim->need.seconds / (double)decision->limits[claim->member].cores;
    member->since = member->since < decision->now ? member->since : decision->now;
}

static int64_t free_cores(const Decision *decision, size_t index)
{
    const Member *member = &decision->state->members.items[index];
    int64_t cores = member->slots ? member->slots - decision->cores[index] : PLENTY;
    for (size_t i = 0; i < member->pool_count; i++)
        cores = least(cores, room_in(&decision->accounts[member->pools[i]]).cores);
    return cores;
}

// Heavy steps first would leave cores idle, and light steps last would leave memory idle. So once
// heavy steps have half of a pool, another yields to light ones that would keep the cores busy.
static bool would_idle_cores(Decision *decision, const Claim *claim, Amount wanted)
{
    const Member *member = member_of(decision, claim);
    if (!is_heavy(decision, claim, wanted))
        return false;
    int64_t cores = most(free_cores(decision, claim->member) - wanted.cores, 0);
    for (size_t i = 0; i < member->pool_count; i++) {
        Account *account = &decision->accounts[member->pools[i]];
        account->yielded |= account->light_waiting && account->heavy > account->limit.memory / 2 &&
                            room_in(account).memory - wanted.memory <
                                cores * (account->light_memory / account->light_waiting);
        if (account->yielded)
            return true;
    }
    return false;
}

static void count_light(Decision *decision, const Claim *claim)
{
    const Member *member = member_of(decision, claim);
    Amount wanted = charge(decision, claim);
    if (claim->need.filler || is_heavy(decision, claim, wanted))
        return;
    for (size_t i = 0; i < member->pool_count; i++) {
        decision->accounts[member->pools[i]].light_waiting++;
        decision->accounts[member->pools[i]].light_memory += wanted.memory;
    }
}

static uint32_t cores_of(Amount limit)
{
    return (uint32_t)least(limit.cores, UINT32_MAX);
}

static void grant_all(Decision *decision)
{
    BudgetState *state = decision->state;
    Ranked *line = ARENA_ARRAY(decision->scratch, Ranked, state->claims.count);
    size_t count = 0;
    for (uint32_t c = 0; c < state->claims.count; c++) {
        const Claim *claim = &state->claims.items[c];
        if (claim->state != CLAIM_WAITING || decision->passive[c])
            continue;
        count_light(decision, claim);
        Amount limit = decision->limits[claim->member];
        double urgency = policy_urgency(&claim->need, cores_of(limit), (uint64_t)limit.memory);
        line[count++] = (Ranked){urgency + decision->now - member_of(decision, claim)->since, c};
    }
    qsort(line, count, sizeof *line, compare_ranked);
    for (size_t i = 0; i < count; i++) {
        Claim *claim = &state->claims.items[line[i].claim];
        uint32_t slots = member_of(decision, claim)->slots;
        Amount wanted = charge(decision, claim);
        if ((!slots || decision->cores[claim->member] < slots) &&
            !would_idle_cores(decision, claim, wanted) && admit(decision, claim, wanted))
            grant(decision, claim, wanted);
    }
}

static Outlook outlook_of(const Decision *decision, size_t index)
{
    Amount limit = decision->limits[index];
    double pause = LONGEST_SAMPLE;
    for (size_t i = 0; i < decision->state->pools.count; i++) {
        const Account *account = &decision->accounts[i];
        double headroom = 1.1 * (double)account->limit.memory - (double)account->resident;
        if (account->active > 1 && headroom < pause * GROWTH_RATE * account->active)
            pause = headroom / (GROWTH_RATE * account->active);
    }
    return (Outlook){.cores = cores_of(limit),
                     .free_cores =
                         (uint32_t)least(most(free_cores(decision, index), 0), UINT32_MAX),
                     .memory = limit.memory < PLENTY ? (uint64_t)limit.memory : UINT64_MAX,
                     .sample_seconds = pause > SHORTEST_SAMPLE ? pause : SHORTEST_SAMPLE};
}

Outlook policy_decide(Arena *scratch, BudgetState *state, size_t member, double now)
{
    Decision decision = {.scratch = scratch,
                         .state = state,
                         .now = now,
                         .accounts = ARENA_ARRAY(scratch, Account, state->pools.count),
                         .limits = ARENA_ARRAY(scratch, Amount, state->members.count),
                         .cores = ARENA_ARRAY(scratch, int64_t, state->members.count),
                         .passive = ARENA_ARRAY(scratch, bool, state->claims.count)};
    set_limits(&decision);
    find_lenders(&decision);
    book_all(&decision);
    for (size_t i = 0; i < state->pools.count; i++)
        relieve(&decision, i);
    if (now >= state->closed_until)
        grant_all(&decision);
    return outlook_of(&decision, member);
}
