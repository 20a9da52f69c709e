// Learned costs on the cache server: an entry for each table of store/costs.h. A machine takes what
// it lacks from a table when one of that table's units misses, and adds its own at the end.
#pragma once

#include "network/server.h"
#include "store/store.h"

void shared_costs_open(const Store *store);
void shared_costs_close(void);
// MESSAGE_COSTS.
void shared_costs_fetch(Request *request);
// Begins to upload the tables that were fetched, where this machine has changed them.
void shared_costs_publish(void);
// Whether all that is left of that is in the hands of uploads.h.
bool shared_costs_are_published(void);
