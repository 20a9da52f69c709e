// A named pipe that its owner holds open. Others ring it to wake the owner, and can tell from it
// at once when the owner has gone, however that happened. Descriptors are -1 for none.
#pragma once

#include <stdbool.h>

// Makes or reopens the bell, as its owner.
int bell_open(const char *path);
// Whether it has rung since the last call.
bool bell_has_rung(int bell);

void bell_ring(const char *path);
bool bell_has_owner(const char *path);
// A descriptor that wakes process_wait_for_event when the owner has gone.
int bell_watch(const char *path);
bool bell_owner_left(int watch);

// For a bell or a watch.
void bell_close(int descriptor);
