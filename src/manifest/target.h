// Reads one entry of `targets:`, and merges its settings for one variant.
#pragma once

#include "manifest/rules.h"

// A target as written, for all variants.
typedef struct TargetEntry {
    Word name;
    TargetKind kind;
    bool per_platform;
    Word starts; // of a starter; otherwise no text
    Words only;
    Rules rules;
} TargetEntry;

typedef VEC(TargetEntry) TargetEntries;

bool target_read(Loader *loader, const Node *key, const Node *map, TargetEntry *entry);
bool target_exists_in(const TargetEntry *entry, const Variant *variant);

// Where a target's settings come from. All these rules apply to the variant.
typedef struct TargetRules {
    Rules common;    // the project's and the variant's
    Rules inherited; // the include folders and defines of the libraries it needs
    Rules own;
} TargetRules;

// Fills in all but `needs` and `libraries`.
bool target_merge(Loader *loader, const Variant *variant, const TargetEntry *entry,
                  TargetRules rules, Target *target);

// Of the NAME or NAME=VALUE entries with one name, keeps the last value at the first one's place.
void assignments_keep_last(StrList *assignments);
