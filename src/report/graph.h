// Which span waited for which, and the longest chain among them.
#pragma once

#include "report/timeline.h"

// Fills in each span's unit, needs and busy time, and the timeline's order. Adds the gaps.
void graph_connect(Timeline *timeline);
// The chain with the most busy time, earliest first. No number of cores makes a build shorter.
SpanList graph_critical_path(const Timeline *timeline);
