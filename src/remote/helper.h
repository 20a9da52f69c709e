// The network helper's process. A command has at most one, and its descendants share it.
#pragma once

#include "settings/settings.h"

// Names the socket of the helper that a command shares.
#define HELPER_VARIABLE "ARCHWAY_NETWORK"

// This process is one of a build's many launchers. If each has to start a helper, those remember
// together that a server is down, and warn once between them.
void helper_act_as_launcher(void);
// A channel to the inherited helper, if that serves the same settings, or to this process's own,
// which is started if need be. -1 if the settings name no server, or there is no helper to be had.
int helper_connect(const Settings *settings);
// Adds to a command's environment what leads its launchers to that same helper.
void helper_share(Arena *arena, const Settings *settings, StrList *environment);
// If this process started a helper, waits for its uploads and ends it.
void helper_finish(void);
