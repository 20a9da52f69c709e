// Walks over the whole cache. Only files with the names Archway gives them are ever removed.
#pragma once

#include "store/counters.h"
#include "store/store.h"

typedef struct UpkeepReport {
    uint64_t files, size; // what is left
    uint64_t removed_files, removed_size;
    uint64_t stuck_files; // that should have been removed, and couldn't be
} UpkeepReport;

UpkeepReport upkeep_measure(const Store *store);
// Removes the least recently used files until at most `target` bytes are left.
UpkeepReport upkeep_trim(const Store *store, uint64_t target);
// Removes every result and record, and the journals of runs that have ended.
UpkeepReport upkeep_clear(const Store *store);
// Trims to a little under `limit` if the cache is over it, unless another process is at it.
void upkeep_enforce_limit(const Store *store, uint64_t limit);
// Reads and hashes every file, and removes the damaged ones.
UpkeepReport upkeep_verify(const Store *store);
// Adds `counters` and the store's own counts to the cache's, empties them, and trims the cache if
// the totals show it to be over `limit`.
void upkeep_settle(Arena *arena, Store *store, Counters *counters, uint64_t limit);
