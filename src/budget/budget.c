#include "budget/budget.h"

#include "budget/pools.h"
#include "budget/visit.h"
#include "os/bell.h"
#include "os/clock.h"
#include "os/env.h"
#include "os/file.h"
#include "os/jobserver.h"
#include "os/process.h"
#include "os/terminal.h"

#include <inttypes.h>
#include <stdlib.h>

// "MEMBER.CLAIM" in hexadecimal: the step that this process runs under.
#define SLOT_VARIABLE "ARCHWAY_SLOT"

// The wait for the ledger's lock; and the wait after that once ran out.
static const double PATIENT_SECONDS = 10;
static const double HASTY_SECONDS = 0.01;
// Others are told of a new process group this much later, since many steps are over by then.
static const double ANNOUNCE_SECONDS = 0.02;
static const double SCRATCH_SECONDS = 0.05;
// Keeps measuring scratch to a few percent of one core where thousands of steps have a folder.
static const double SCRATCH_SECONDS_PER_FOLDER = 200e-6;

struct Budget {
    Arena arena;
    const Settings *settings;
    bool verbose;
    Pools pools; // empty until first needed
    Outlook outlook;

    Member self;   // as last written; its id is 0 until the first request
    Ledger ledger; // with no folder when it is unusable
    bool stalled;  // the last wait for its lock ran out
    int bell, watch;
    Jobserver jobserver;
    bool changed; // the ledger doesn't know yet

    const char *scratch; // a folder in memory, or NULL
    double scratch_due;
    double scratch_affordable; // it isn't measured again before then

    Queue queue;
    Tickets holders;
    Tickets published; // in the order of our claims in the ledger; NULL where released since
    uint32_t serial;
};

Budget *budget_new(const Settings *settings, bool verbose)
{
    Budget *budget = heap_alloc(sizeof *budget);
    *budget = (Budget){.settings = settings, .verbose = verbose, .bell = -1, .watch = -1};
    budget->jobserver.descriptor = -1;
    return budget;
}

Outlook budget_outlook(Budget *budget)
{
    if (!budget->pools.count) {
        budget->pools = pools_find(&budget->arena, budget->settings, "");
        budget->outlook = pools_outlook(&budget->pools);
    }
    return budget->outlook;
}

void budget_set_scratch(Budget *budget, const char *folder)
{
    budget->scratch = usage_folder_is_memory(folder) ? str_copy(&budget->arena, folder) : NULL;
}

static void go_alone(Budget *budget, const char *cause)
{
    if (budget->verbose)
        terminal_say("this process can't share the budget with others: %s", cause);
    if (budget->bell >= 0)
        file_remove(ledger_bell_path(&budget->arena, &budget->ledger, budget->self.id));
    bell_close(budget->bell);
    bell_close(budget->watch);
    budget->bell = budget->watch = -1;
    budget->ledger.folder = NULL;
}

static void join(Budget *budget)
{
    budget->self = (Member){.id = runtime_unique_number(),
                            .id_space = usage_id_space(),
                            .process = process_own_id(),
                            .since = clock_seconds()};
    const char *slot = env_get(SLOT_VARIABLE);
    if (slot) {
        char *rest = NULL;
        budget->self.lender = strtoull(slot, &rest, 16);
        budget->self.lender_claim = *rest == '.' ? (uint32_t)strtoul(rest + 1, NULL, 16) : 0;
    }
    jobserver_connect(&budget->jobserver, env_get("MAKEFLAGS"));
    Error error = {0};
    budget->ledger.folder = runtime_folder(&budget->arena, &error);
    if (!budget->ledger.folder)
        go_alone(budget, error.message);
}

static void enqueue(Budget *budget, Ticket *ticket, Need need)
{
    Outlook outlook = budget_outlook(budget);
    ticket->claim = (Claim){.need = need, .id = ++budget->serial};
    double urgency = policy_urgency(&need, outlook.cores, outlook.memory);
    queue_add(&budget->queue, &ticket->entry, ticket, urgency, ticket->claim.id, need.memory);
    budget->changed = true;
}

void budget_request(Budget *budget, Ticket *ticket, Need need)
{
    if (!budget->self.id)
        join(budget);
    enqueue(budget, ticket, need);
}

// Every process has one slot for free, so that launchers can't block each other or make.
static size_t tokens_for(const Budget *budget, const Ticket *also)
{
    size_t cores = 0;
    for (size_t i = 0; i < budget->holders.count; i++) {
        const Ticket *ticket = budget->holders.items[i];
        if (ticket->claim.state != CLAIM_GRANTED || ticket == also)
            cores += ticket->claim.need.cores;
    }
    return cores ? cores - 1 : 0;
}

void budget_release(Budget *budget, Ticket *ticket)
{
    if (ticket->claim.state == CLAIM_WAITING)
        queue_remove(&budget->queue, &ticket->entry);
    for (size_t i = 0; i < budget->holders.count; i++)
        if (budget->holders.items[i] == ticket)
            budget->holders.items[i] = budget->holders.items[--budget->holders.count];
    for (size_t i = 0; i < budget->published.count; i++)
        if (budget->published.items[i] == ticket)
            budget->published.items[i] = NULL;
    if (budget->jobserver.tokens.size > tokens_for(budget, NULL))
        jobserver_hold(&budget->jobserver, tokens_for(budget, NULL));
    budget->changed = true;
    budget->scratch_due = budget->scratch_affordable;
}

// A step with several threads takes the tokens there are, and runs once it has its first. Waiting
// for the rest while holding some is how two such steps would deadlock.
static bool take_tokens(Budget *budget, const Ticket *ticket)
{
    if (budget->jobserver.descriptor < 0)
        return true;
    size_t wanted = tokens_for(budget, ticket);
    jobserver_hold(&budget->jobserver, wanted);
    return budget->jobserver.tokens.size + ticket->claim.need.cores > wanted;
}

bool budget_accept(Budget *budget, Ticket *ticket, Need need)
{
    uint64_t granted = ticket->claim.need.memory;
    if (need.memory > granted + granted / 8 || !take_tokens(budget, ticket)) {
        budget_release(budget, ticket);
        enqueue(budget, ticket, need);
        return false;
    }
    budget->changed |= need.memory < granted - granted / 8;
    ticket->claim.need = need;
    return true;
}

void budget_environment(Budget *budget, const Ticket *ticket, Arena *arena, StrList *environment)
{
    pools_export(arena, &budget->pools, budget->settings, environment);
    strlist_push(arena, environment,
                 str_format(arena, SLOT_VARIABLE "=%" PRIx64 ".%" PRIx32, budget->self.id,
                            ticket->claim.id));
}

void budget_started(Budget *budget, Ticket *ticket, int group)
{
    ticket->claim.state = CLAIM_RUNNING;
    ticket->claim.group = group;
    ticket->claim.started = clock_seconds();
    if (budget->self.due > ticket->claim.started + ANNOUNCE_SECONDS)
        budget->self.due = ticket->claim.started + ANNOUNCE_SECONDS;
}

static void take_news(Budget *budget, Ticket *ticket, const Claim *news)
{
    Claim *claim = &ticket->claim;
    if (claim->state == CLAIM_WAITING && news->state == CLAIM_GRANTED) {
        queue_remove(&budget->queue, &ticket->entry);
        VEC_PUSH(&budget->arena, &budget->holders, ticket);
        claim->state = CLAIM_GRANTED;
        claim->started = news->started;
    } else if (claim->state == CLAIM_RUNNING && news->state == CLAIM_STOPPING) {
        claim->state = CLAIM_STOPPING;
    }
    if (news->sampled >= claim->sampled) {
        claim->sampled = news->sampled;
        claim->resident = news->resident;
        claim->peak = news->peak;
    }
    claim->lent |= news->lent;
}

static void read_claims(Budget *budget, const Visit *visit)
{
    size_t next = 0;
    for (size_t c = 0; c < visit->state.claims.count && next < budget->published.count; c++) {
        const Claim *claim = &visit->state.claims.items[c];
        Ticket *ticket = claim->member == visit->me ? budget->published.items[next++] : NULL;
        if (ticket && ticket->claim.id == claim->id)
            take_news(budget, ticket, claim);
    }
}

static void write_claims(Budget *budget, Visit *visit)
{
    void *window[QUEUE_WINDOW];
    size_t waiting = queue_window(&budget->queue, window);
    size_t holders = budget->holders.count;
    visit_drop_claims(visit);
    budget->published.count = 0;
    for (size_t i = 0; i < holders + waiting; i++) {
        Ticket *ticket = i < holders ? budget->holders.items[i] : window[i - holders];
        ticket->claim.member = (uint32_t)visit->me;
        VEC_PUSH(&budget->arena, &budget->published, ticket);
        VEC_PUSH(&visit->arena, &visit->state.claims, ticket->claim);
    }
}

static void describe_self(Budget *budget)
{
    if (budget->scratch && clock_seconds() >= budget->scratch_due) {
        size_t folders = 0;
        budget->self.scratch = usage_folder_bytes(budget->scratch, &folders);
        budget->scratch_affordable = clock_seconds() + SCRATCH_SECONDS_PER_FOLDER * (double)folders;
        budget->scratch_due = budget->scratch_affordable + SCRATCH_SECONDS;
    }
    if (budget->jobserver.descriptor >= 0) {
        jobserver_hold(&budget->jobserver, tokens_for(budget, NULL));
        size_t spare = jobserver_spare(&budget->jobserver);
        budget->self.slots = (uint32_t)(1 + budget->jobserver.tokens.size + spare);
    }
}

static void begin_visit(Budget *budget, Visit *visit)
{
    *visit = (Visit){0};
    if (budget->ledger.folder) {
        if (!file_is_folder(budget->ledger.folder)) // a cleaner of /tmp may have been here
            runtime_folder(&visit->arena, NULL);
        double seconds = budget->stalled ? HASTY_SECONDS : PATIENT_SECONDS;
        budget->stalled = !ledger_open(&visit->arena, &budget->ledger, seconds, &visit->state);
        visit->ledger = budget->stalled ? NULL : &budget->ledger;
    }
    visit->now = clock_seconds();
    if (visit_enter(visit, &budget->self) && visit->ledger) {
        int bell = bell_open(ledger_bell_path(&visit->arena, visit->ledger, budget->self.id));
        bell_close(budget->bell);
        budget->bell = bell;
    }
}

static void follow(Budget *budget, uint64_t followed)
{
    if (budget->self.follows == followed && budget->watch >= 0 && !bell_owner_left(budget->watch))
        return;
    bell_close(budget->watch);
    budget->watch = -1;
    if (!budget->self.follows || !budget->ledger.folder)
        return;
    Arena arena = {0};
    budget->watch = bell_watch(ledger_bell_path(&arena, &budget->ledger, budget->self.follows));
    arena_free(&arena);
    if (budget->watch < 0) // it has gone just now
        budget->self.due = clock_seconds() + ANNOUNCE_SECONDS;
}

// Applies `taken` unless it is NULL, and says in `wanted` what to sample next.
static void visit_ledger(Budget *budget, const Sample *taken, Arena *arena, Sample *wanted)
{
    describe_self(budget);
    Visit visit;
    begin_visit(budget, &visit);
    Member *me = &visit.state.members.items[visit.me];
    me->scratch = budget->self.scratch;
    me->slots = budget->self.slots;
    read_claims(budget, &visit);
    write_claims(budget, &visit);
    if (taken)
        visit_apply_sample(&visit, taken);
    pools_join(&visit.arena, &budget->pools, &visit.state, visit.me);
    pools_measure(&budget->pools, &visit.state, visit.me);
    size_t holders = budget->holders.count;
    budget->outlook = visit_decide(&visit, arena, wanted);
    read_claims(budget, &visit);

    uint64_t followed = budget->self.follows;
    budget->self = *me;
    // More than a window's worth may fit.
    budget->changed = budget->holders.count > holders && budget->outlook.free_cores &&
                      budget->queue.count + budget->holders.count > budget->published.count;
    bool has_bell = !visit.ledger || budget->bell >= 0;
    if (!visit_end(&visit) || !has_bell) {
        go_alone(budget, str_format(&budget->arena, "can't write in %s", budget->ledger.folder));
        budget->changed = true;
    }
    follow(budget, followed);
}

// Whether steps wait that the jobserver alone holds back.
static bool wants_token(const Budget *budget)
{
    return budget->self.slots && budget->queue.count && budget->holders.count &&
           tokens_for(budget, NULL) + 1 >= budget->self.slots;
}

void budget_update(Budget *budget)
{
    if (!budget->self.id)
        return;
    bool rung = bell_has_rung(budget->bell);
    if (!rung && !budget->changed && clock_seconds() < budget->self.due &&
        !bell_owner_left(budget->watch) &&
        !(wants_token(budget) && jobserver_spare(&budget->jobserver)))
        return;
    Arena arena = {0};
    Sample sample = {0};
    visit_ledger(budget, NULL, &arena, &sample);
    if (sample.due) {
        sample.processes = usage_sample(sample.groups.items, sample.groups.count);
        visit_ledger(budget, &sample, &arena, &(Sample){0});
    }
    arena_free(&arena);
}

void budget_wait(Budget *budget, double seconds)
{
    int descriptors[] = {budget->bell, budget->watch,
                         wants_token(budget) ? budget->jobserver.descriptor : -1};
    double left = budget->changed ? 0 : budget->self.due - clock_seconds();
    if (budget->self.id && (seconds < 0 || left < seconds))
        seconds = left > 0 ? left : 0;
    process_wait_for_event(descriptors, COUNT_OF(descriptors), seconds);
}

const Tickets *budget_holders(const Budget *budget)
{
    return &budget->holders;
}

size_t budget_waiting(const Budget *budget)
{
    return budget->queue.count;
}

Ticket *budget_any_ticket(const Budget *budget)
{
    if (budget->holders.count)
        return budget->holders.items[0];
    return budget->queue.top ? budget->queue.top->item : NULL;
}

void budget_free(Budget *budget)
{
    jobserver_close(&budget->jobserver);
    if (budget->bell >= 0) {
        Visit visit;
        begin_visit(budget, &visit);
        visit_leave(&visit);
        visit_end(&visit);
    }
    bell_close(budget->bell);
    bell_close(budget->watch);
    arena_free(&budget->arena);
    free(budget);
}
