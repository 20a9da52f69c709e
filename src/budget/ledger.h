// The file in which processes share a BudgetState, and the bells beside it.
//
// Each member is the authority on its own entries and writes them anew at every visit. So a
// damaged or missing file is no loss: whoever finds it rings every bell and starts an empty one.
#pragma once

#include "budget/state.h"
#include "os/runtime.h"

typedef struct Ledger {
    const char *folder;
    SharedFile file;
} Ledger;

// Waits up to `seconds` for the lock, and reads the state.
bool ledger_open(Arena *arena, Ledger *ledger, double seconds, BudgetState *state);
// Writes the state and frees the lock.
bool ledger_close(Ledger *ledger, const BudgetState *state);

const char *ledger_bell_path(Arena *arena, const Ledger *ledger, uint64_t member);
