// The remote cache, as the helper's clients see it.
#pragma once

#include "network/server.h"
#include "settings/settings.h"

void cache_open(const Settings *settings);
// MESSAGE_LOOK_UP, MESSAGE_FETCH, MESSAGE_COSTS and MESSAGE_UPLOAD.
void cache_handle(Request *request);
// Calls `done` when all is uploaded, or given up.
void cache_finish(void (*done)(void));
void cache_close(void);
