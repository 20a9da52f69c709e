// What the user hears about a server: one warning. Bare launchers each have a helper of their own,
// so they remember together, for a few minutes, what has gone wrong at an address.
#pragma once

#include "base/str.h"

// For a bare launcher's helper. Without it nothing is remembered, and every command tries afresh.
void trouble_share(void);
// Prints the text, unless this address has been warned about.
void trouble_warn(const char *address, const char *format, ...) PRINTF_LIKE(2, 3);
void trouble_set_down(const char *address, bool down);
// Whether another launcher has lately found the server down.
bool trouble_is_down(const char *address);
