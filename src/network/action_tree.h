// An action in the protocol's canonical form: its command, and its inputs as a tree of folders.
#pragma once

#include "network/delivery.h"
#include "remote/action.h"

// Appends every blob that the server needs, and returns the action's name.
BlobName action_tree_build(Arena *arena, const ReapiServer *server, const Action *action,
                           Parcels *parcels);
