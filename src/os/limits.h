// How many cores and how much memory this process may use.
#pragma once

// The cores that this process may be scheduled on.
unsigned limits_affinity(void);
