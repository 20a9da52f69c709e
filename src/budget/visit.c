#include "budget/visit.h"

#include "os/bell.h"
#include "os/file.h"

// A member with running steps comes this often. One that is late by as much is looked into, and
// one that stays away for no visible reason, as in a paused container, loses its slots in the end.
static const double HEARTBEAT_SECONDS = 1;
static const double ABSENCE_SECONDS = 30;
// Waiting members are rung when needed. As a safeguard, one or another comes this often.
static const double WAITING_SECONDS = 0.25;
// Only its owner can measure scratch that is kept in memory.
static const double SCRATCH_SECONDS = 0.1;
// Keeps sampling to a few percent of one core where there are thousands of processes.
static const double SECONDS_PER_PROCESS = 40e-6;

static Member *member_at(const Visit *visit, size_t index)
{
    return &visit->state.members.items[index];
}

static void call(Visit *visit, size_t index)
{
    Member *member = member_at(visit, index);
    if (index == visit->me)
        return;
    VEC_PUSH(&visit->arena, &visit->calls, member->id);
    if (member->due > visit->now)
        member->due = visit->now;
}

static bool *find_holders(Visit *visit)
{
    bool *holds = ARENA_ARRAY(&visit->arena, bool, visit->state.members.count);
    for (size_t c = 0; c < visit->state.claims.count; c++)
        if (visit->state.claims.items[c].state != CLAIM_WAITING)
            holds[visit->state.claims.items[c].member] = true;
    return holds;
}

static void remove_members(Visit *visit, const bool *gone)
{
    BudgetState *state = &visit->state;
    uint32_t *places = ARENA_ARRAY(&visit->arena, uint32_t, state->members.count);
    uint32_t kept = 0;
    for (size_t m = 0; m < state->members.count; m++) {
        places[m] = kept;
        if (!gone[m])
            state->members.items[kept++] = state->members.items[m];
        else if (visit->ledger)
            file_remove(ledger_bell_path(&visit->arena, visit->ledger, member_at(visit, m)->id));
    }
    state->members.count = kept;
    visit->me = gone[visit->me] ? SIZE_MAX : places[visit->me];
    kept = 0;
    for (size_t c = 0; c < state->claims.count; c++) {
        Claim claim = state->claims.items[c];
        if (gone[claim.member])
            continue;
        claim.member = places[claim.member];
        state->claims.items[kept++] = claim;
    }
    state->claims.count = kept;
}

static bool is_dead(Visit *visit, size_t index)
{
    return !bell_has_owner(
        ledger_bell_path(&visit->arena, visit->ledger, member_at(visit, index)->id));
}

static bool is_suspended(const Visit *visit, const Member *member)
{
    return member->id_space == member_at(visit, visit->me)->id_space &&
           usage_is_suspended(member->process);
}

// The ring makes it come back as soon as it runs again.
static void make_dormant(Visit *visit, size_t index)
{
    member_at(visit, index)->dormant = true;
    call(visit, index);
}

static void check_late_holders(Visit *visit, bool *gone)
{
    const bool *holds = find_holders(visit);
    bool suspension = false;
    for (size_t m = 0; m < visit->state.members.count; m++) {
        const Member *member = member_at(visit, m);
        double late = visit->now - member->due;
        if (m == visit->me || !holds[m] || member->dormant || late < HEARTBEAT_SECONDS)
            continue;
        gone[m] = is_dead(visit, m);
        suspension |= !gone[m] && is_suspended(visit, member);
        if (!gone[m] && late > ABSENCE_SECONDS)
            make_dormant(visit, m);
    }
    // Ctrl-Z stops a whole build. Its waiting launchers mustn't each be given a slot in turn.
    for (size_t m = 0; suspension && m < visit->state.members.count; m++)
        if (!member_at(visit, m)->dormant && is_suspended(visit, member_at(visit, m)))
            make_dormant(visit, m);
}

static void clear_the_dead(Visit *visit)
{
    size_t count = visit->state.members.count;
    bool *gone = ARENA_ARRAY(&visit->arena, bool, count);
    check_late_holders(visit, gone);
    for (size_t back = 1; back < count; back++) {
        size_t m = (visit->me + count - back) % count;
        gone[m] = is_dead(visit, m);
        if (!gone[m] && !member_at(visit, m)->dormant)
            break;
    }
    for (size_t m = 0; m < count; m++) {
        if (gone[m]) {
            remove_members(visit, gone);
            return;
        }
    }
}

bool visit_enter(Visit *visit, const Member *newcomer)
{
    size_t count = visit->state.members.count;
    for (visit->me = 0; visit->me < count; visit->me++)
        if (member_at(visit, visit->me)->id == newcomer->id)
            break;
    bool added = visit->me == count;
    if (added) {
        VEC_PUSH(&visit->arena, &visit->state.members, *newcomer);
        member_at(visit, visit->me)->pool_count = 0; // any indices were those of a lost ledger
    }
    member_at(visit, visit->me)->dormant = false;
    if (visit->ledger)
        clear_the_dead(visit);
    return added;
}

void visit_drop_claims(Visit *visit)
{
    size_t kept = 0;
    for (size_t c = 0; c < visit->state.claims.count; c++)
        if (visit->state.claims.items[c].member != visit->me)
            visit->state.claims.items[kept++] = visit->state.claims.items[c];
    visit->state.claims.count = kept;
}

static bool is_ours_to_sample(const Visit *visit, const Claim *claim)
{
    return claim->state != CLAIM_WAITING &&
           member_at(visit, claim->member)->id_space == member_at(visit, visit->me)->id_space;
}

void visit_apply_sample(Visit *visit, const Sample *sample)
{
    visit->state.processes = sample->processes;
    for (size_t c = 0; c < visit->state.claims.count; c++) {
        Claim *claim = &visit->state.claims.items[c];
        if (!is_ours_to_sample(visit, claim))
            continue;
        claim->sampled = visit->now;
        const GroupUsage *usage =
            usage_find(sample->groups.items, sample->groups.count, claim->group);
        if (!usage)
            continue;
        claim->resident = usage->resident;
        if (claim->resident > claim->peak)
            claim->peak = claim->resident;
    }
}

static Outlook decide_and_call(Visit *visit)
{
    BudgetState *state = &visit->state;
    const Claim *before =
        arena_copy(&visit->arena, state->claims.items, state->claims.count * sizeof *before);
    Outlook outlook = policy_decide(&visit->arena, state, visit->me, visit->now);
    size_t called = SIZE_MAX; // a member's claims lie together
    for (size_t c = 0; c < state->claims.count; c++) {
        const Claim *claim = &state->claims.items[c];
        if ((claim->state != before[c].state || claim->lent != before[c].lent) &&
            claim->member != called)
            call(visit, called = claim->member);
    }
    return outlook;
}

static void close_the_ring(Visit *visit)
{
    size_t count = visit->state.members.count;
    uint64_t previous = 0;
    for (size_t m = 0; m < count; m++)
        if (!member_at(visit, m)->dormant)
            previous = member_at(visit, m)->id;
    for (size_t m = 0; m < count; m++) {
        Member *member = member_at(visit, m);
        if (member->dormant)
            continue;
        uint64_t follows = previous == member->id ? 0 : previous;
        if (member->follows != follows) {
            member->follows = follows;
            call(visit, m);
        }
        previous = member->id;
    }
}

static void plan_next_visit(Visit *visit, bool holds)
{
    Member *me = member_at(visit, visit->me);
    double pause = WAITING_SECONDS * (double)visit->state.members.count;
    // Ids are random, so those who came together don't return together.
    pause = pause * (0.5 + (double)(me->id >> 56) / 256);
    if (holds || pause < HEARTBEAT_SECONDS)
        pause = holds && me->scratch ? SCRATCH_SECONDS : HEARTBEAT_SECONDS;
    me->due = visit->now + pause;
    if (visit->state.closed_until > visit->now)
        me->due = visit->state.closed_until;
}

// Returns whether a sample is ours to take now.
static bool plan_sample(Visit *visit, double pause, bool holds)
{
    size_t sampler = SIZE_MAX;
    double oldest = visit->now;
    for (size_t c = 0; c < visit->state.claims.count; c++) {
        const Claim *claim = &visit->state.claims.items[c];
        if (!is_ours_to_sample(visit, claim))
            continue;
        oldest = claim->sampled < oldest ? claim->sampled : oldest;
        if (claim->member < sampler && !member_at(visit, claim->member)->dormant)
            sampler = claim->member;
    }
    if (sampler == SIZE_MAX)
        return false;
    double affordable = SECONDS_PER_PROCESS * visit->state.processes;
    pause = pause > affordable ? pause : affordable;
    double due = oldest + pause;
    Member *member = member_at(visit, sampler);
    if (sampler == visit->me && due < member->due)
        member->due = due;
    else if (member->due > due + pause / 2 && member->due > visit->now)
        call(visit, sampler);
    // The sampler may be busy with other work.
    return holds && visit->now >= (sampler == visit->me ? due : due + pause);
}

Outlook visit_decide(Visit *visit, Arena *arena, Sample *wanted)
{
    Outlook outlook = decide_and_call(visit);
    close_the_ring(visit);
    bool holds = find_holders(visit)[visit->me];
    plan_next_visit(visit, holds);
    wanted->due = plan_sample(visit, outlook.sample_seconds, holds);
    for (size_t c = 0; wanted->due && c < visit->state.claims.count; c++) {
        const Claim *claim = &visit->state.claims.items[c];
        if (claim->group > 0 && is_ours_to_sample(visit, claim))
            VEC_PUSH(arena, &wanted->groups, (GroupUsage){.group = claim->group});
    }
    return outlook;
}

void visit_leave(Visit *visit)
{
    // A member that only leaves neither raises a pool nor borrows a slot.
    Member *me = member_at(visit, visit->me);
    me->dormant = true;
    me->lender = me->scratch = 0;
    visit_drop_claims(visit);
    plan_sample(visit, decide_and_call(visit).sample_seconds, false);
    close_the_ring(visit);
    bool *gone = ARENA_ARRAY(&visit->arena, bool, visit->state.members.count);
    gone[visit->me] = true;
    remove_members(visit, gone);
}

bool visit_end(Visit *visit)
{
    bool written = !visit->ledger || ledger_close(visit->ledger, &visit->state);
    for (size_t i = 0; visit->ledger && i < visit->calls.count; i++)
        bell_ring(ledger_bell_path(&visit->arena, visit->ledger, visit->calls.items[i]));
    arena_free(&visit->arena);
    return written;
}
