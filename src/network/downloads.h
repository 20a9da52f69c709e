// Entries and outputs on their way from the cache server. Outputs are checked and put in the local
// cache. What two clients want, or one wants and the helper has read ahead, is fetched once.
#pragma once

#include "network/server.h"
#include "store/store.h"

void downloads_open(Store *store);
void downloads_close(void);

// MESSAGE_LOOK_UP and MESSAGE_FETCH.
void downloads_look_up(Request *request);
void downloads_fetch(Request *request);

// Drops what was read ahead under a key that is being written.
void downloads_forget(Digest key);
