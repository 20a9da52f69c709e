// `kind: starter`: a program, built once a platform, that runs the best variant's program.
#pragma once

#include "manifest/target.h"

bool starter_is_asked(const Node *target);
// Checks the target's keys, and reads `starts:`.
bool starter_read(Loader *loader, const Node *map, TargetEntry *entry);
// It must run on every machine, so of the project's settings it takes only the environment.
Rules starter_common_rules(Arena *arena, Rules common);
// Once every variant has its targets: each starter has something to start.
bool starters_check(Loader *loader);
