// The remote executor, as the helper's clients see it: its slots, which they share, and its health.
#pragma once

#include "network/server.h"
#include "settings/settings.h"

// Doesn't touch the network before the first request.
void executor_open(const Settings *settings);
// MESSAGE_RESERVE, MESSAGE_EXECUTE and MESSAGE_BLAME.
void executor_handle(Request *request);
// After server_close.
void executor_close(void);
