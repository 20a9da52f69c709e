// This process's share of the cores and memory that all of the user's Archway processes draw from.
// Nothing here can fail: where the ledger can't be used, the process keeps the limits on its own.
#pragma once

#include "budget/policy.h"
#include "budget/queue.h"
#include "settings/settings.h"

typedef struct Budget Budget;

// A request for a slot. It must stay in place from budget_request until budget_release.
typedef struct Ticket {
    Claim claim;      // read its state, need, peak and `lent`
    QueueEntry entry; // while it waits
} Ticket;

typedef VEC(Ticket *) Tickets;

// Touches nothing until it is used, and nothing shared until the first request.
Budget *budget_new(const Settings *settings, bool verbose);
// All tickets must have been released.
void budget_free(Budget *budget);
// Files under this folder count as memory, if that is where they are kept.
void budget_set_scratch(Budget *budget, const char *folder);

void budget_request(Budget *budget, Ticket *ticket, Need need);
// Just before a granted step starts: takes its jobserver token. If that was gone, the ticket waits
// again and this returns false. `need` may have been revised since the request.
bool budget_accept(Budget *budget, Ticket *ticket, Need need);
// Appends the changes that put the step's command inside this process's scope, and that let a
// nested Archway use its slot.
void budget_environment(Budget *budget, const Ticket *ticket, Arena *arena, StrList *environment);
void budget_started(Budget *budget, Ticket *ticket, int group);
// In any state. Other processes learn of it at the next budget_update, so a step that follows on
// can compete for the slot.
void budget_release(Budget *budget, Ticket *ticket);

// Goes to the ledger if anything calls for it. Tickets may become granted or stopping.
void budget_update(Budget *budget);
// Like process_wait_for_event, but also returns when budget_update has work.
void budget_wait(Budget *budget, double seconds);

// Those that aren't waiting. Releasing one moves the last into its place.
const Tickets *budget_holders(const Budget *budget);
size_t budget_waiting(const Budget *budget);
// Waiting or not. NULL when there is none.
Ticket *budget_any_ticket(const Budget *budget);
// As of the last update.
Outlook budget_outlook(Budget *budget);
