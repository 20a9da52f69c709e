// Edges between the commands of a build tool that doesn't show its graph. They follow from when the
// tool started each one: a tool that leaves a slot empty has nothing that it could start.
#pragma once

#include "report/timeline.h"

// A top-level step that the tool started.
typedef struct Visitor {
    SpanList members; // itself and its parts
    uint32_t last;    // the one among them that ended last
    double arrived;
} Visitor;

typedef VEC(Visitor) Visitors;

// Gives each visitor what it waited for, and adds gaps, named after `tool`, for the times in which
// none ran. Returns a span that follows them all. There must be at least one visitor.
uint32_t inference_connect(Timeline *timeline, Visitors visitors, const Span *tool);
