// `per: platform`: a target that is built once for each platform, not for each variant. Such
// targets live in a variant of their own, "common-PLATFORM", whose folder is the platform's.
#pragma once

#include "manifest/target.h"

// If any target asks for them, declares those variants and returns `variants` with an entry for
// each. Otherwise returns it as it is. NULL on failure.
const Node *per_platform_declare(Loader *loader, const Node *root, const Node *variants);
bool per_platform_read(Loader *loader, const Node *map, TargetEntry *entry);
// Refuses a `needs` between the two sorts of target, which no variant could meet.
bool per_platform_check_need(Loader *loader, const TargetEntry *entry, const TargetEntry *need,
                             Position at);
