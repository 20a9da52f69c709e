#include "budget/pools.h"

#include "format/checksum.h"
#include "os/env.h"
#include "os/runtime.h"

#include <inttypes.h>
#include <stdlib.h>

// The chosen pools, outermost first: "1", then " KEY:CORES:BYTES" for each, in hexadecimal.
#define SCOPE_VARIABLE "ARCHWAY_SCOPE"

static uint64_t tighter(uint64_t a, uint64_t b)
{
    return a && (!b || a < b) ? a : b;
}

static void add(Pools *pools, Pool pool, const Limit *limit)
{
    for (size_t i = 0; i < pools->count; i++)
        if (pools->items[i].key == pool.key)
            return;
    if (!pool.cores && !pool.memory)
        return;
    if (pools->count == MEMBER_POOLS) { // nested this deeply, the last pool stands for the rest
        const Pool *last = &pools->items[--pools->count];
        pool.cores = (uint32_t)tighter(pool.cores, last->cores);
        pool.memory = tighter(pool.memory, last->memory);
        limit = NULL;
    }
    pools->limits[pools->count] = limit;
    pools->items[pools->count++] = pool;
}

// Returns the least hard limit on memory.
static uint64_t add_machine(Arena *arena, Pools *pools, const char *root)
{
    Limits limits = limits_find(arena, root);
    uint64_t memory = 0;
    for (size_t i = 0; i < limits.count; i++) {
        const Limit *limit = &limits.items[i];
        // Containers that share a ledger each see their own group under the same name.
        uint64_t key = checksum_of(bytes_of(limit->name), limit->memory + limit->cores) | 1;
        Pool pool = {.key = i ? key : 1, .cores = limit->cores};
        pool.memory = limit->memory ? policy_default_memory(limit->memory) : 0;
        add(pools, pool, limit->memory ? limit : NULL);
        memory = tighter(memory, limit->memory);
    }
    return memory;
}

static void add_inherited(Pools *pools)
{
    const char *text = env_get(SCOPE_VARIABLE);
    text = text ? str_after(text, "1") : NULL;
    while (text && *text == ' ') {
        uint64_t fields[3];
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            char *end = NULL;
            if (*text != (i ? ':' : ' '))
                return;
            fields[i] = strtoull(text + 1, &end, 16);
            text = end;
        }
        add(pools, (Pool){fields[0] | 1, fields[2], (uint32_t)fields[1], .chosen = true}, NULL);
    }
}

// A flag makes a pool for one command. All processes that find the same value in their
// environment or settings file share a pool, as launchers under one ninja must.
static void add_chosen(Pools *pools, Pool pool, bool own)
{
    static uint64_t this_process;
    if (own && !this_process)
        this_process = runtime_unique_number();
    uint64_t seed = pool.cores + pool.memory + (own ? this_process : 0);
    pool.key = checksum_of(bytes_of(pool.cores ? "jobs" : "memory"), seed) | 1;
    pool.chosen = true;
    add(pools, pool, NULL);
}

Pools pools_find(Arena *arena, const Settings *settings, const char *root)
{
    Pools pools = {0};
    uint64_t machine = add_machine(arena, &pools, root);
    add_inherited(&pools);
    uint64_t share = (uint64_t)(settings->memory_share * (double)machine);
    add_chosen(&pools, (Pool){.memory = share ? share : settings->memory}, settings->own_memory);
    add_chosen(&pools, (Pool){.cores = settings->jobs}, settings->own_jobs);
    return pools;
}

void pools_export(Arena *arena, const Pools *pools, const Settings *settings, StrList *environment)
{
    Buffer text = {0};
    for (size_t i = 0; i < pools->count; i++) {
        const Pool *pool = &pools->items[i];
        if (pool->chosen)
            buffer_format(&text, "%s %" PRIx64 ":%" PRIx32 ":%" PRIx64,
                          text.size ? "" : SCOPE_VARIABLE "=1", pool->key, pool->cores,
                          pool->memory);
    }
    if (text.size)
        strlist_push(arena, environment, buffer_finish(&text, arena));
    // A flag overrides the variable and the settings file for descendants too.
    if (settings->own_jobs)
        strlist_push(arena, environment, "ARCHWAY_JOBS=0");
    if (settings->own_memory)
        strlist_push(arena, environment, "ARCHWAY_MEMORY=0");
}

static void free_unused(Arena *arena, BudgetState *state)
{
    bool *used = ARENA_ARRAY(arena, bool, state->pools.count);
    for (size_t m = 0; m < state->members.count; m++)
        for (size_t i = 0; i < state->members.items[m].pool_count; i++)
            used[state->members.items[m].pools[i]] = true;
    for (size_t i = 0; i < state->pools.count; i++)
        if (!used[i])
            state->pools.items[i] = (Pool){0};
    while (state->pools.count && !used[state->pools.count - 1])
        state->pools.count--;
}

static size_t find_pool(const BudgetState *state, uint64_t key)
{
    size_t at = 0;
    while (at < state->pools.count && state->pools.items[at].key != key)
        at++;
    return at;
}

void pools_join(Arena *arena, const Pools *pools, BudgetState *state, size_t member)
{
    free_unused(arena, state);
    state->members.items[member].pool_count = (uint8_t)pools->count;
    for (size_t i = 0; i < pools->count; i++) {
        size_t at = find_pool(state, pools->items[i].key);
        if (at == state->pools.count)
            at = find_pool(state, 0);
        if (at == state->pools.count)
            VEC_PUSH(arena, &state->pools, pools->items[i]);
        state->pools.items[at] = pools->items[i];
        state->members.items[member].pools[i] = (uint16_t)at;
    }
}

static uint64_t held_in(const BudgetState *state, size_t pool)
{
    uint64_t held = 0;
    for (size_t m = 0; m < state->members.count; m++) {
        const Member *member = &state->members.items[m];
        if (member->scratch && member_is_in_pool(member, pool))
            held += member->scratch;
    }
    for (size_t c = 0; c < state->claims.count; c++) {
        const Claim *claim = &state->claims.items[c];
        if (claim->resident && member_is_in_pool(&state->members.items[claim->member], pool))
            held += claim->resident;
    }
    return held;
}

void pools_measure(const Pools *pools, BudgetState *state, size_t member)
{
    for (size_t i = 0; i < pools->count; i++) {
        const Limit *limit = pools->limits[i];
        if (!limit)
            continue;
        size_t pool = state->members.items[member].pools[i];
        uint64_t room = limit_available(limit) + held_in(state, pool);
        state->pools.items[pool].memory =
            policy_default_memory(room < limit->memory ? room : limit->memory);
    }
}

Outlook pools_outlook(const Pools *pools)
{
    Arena arena = {0};
    BudgetState state = {0};
    VEC_PUSH(&arena, &state.members, (Member){0});
    pools_join(&arena, pools, &state, 0);
    Outlook outlook = policy_decide(&arena, &state, 0, 0);
    arena_free(&arena);
    return outlook;
}
