// Which of the files that a step read, or looked for, are no longer as they were.
#pragma once

#include "engine/cause.h"
#include "store/facts.h"

typedef struct FactChanges {
    Arena *arena;
    Files *files;
    const char *folder; // that relative paths start from
    Causes *causes;
} FactChanges;

// As causes name it.
const char *fact_changes_path(const FactChanges *changes, const char *path);
// `after` may be empty, as it is when the step failed.
void fact_changes_find(const FactChanges *changes, Facts before, Facts after);
// Compares the content of the inputs that are in both lists.
void fact_changes_of_inputs(const FactChanges *changes, Facts before, Facts after);
// Names the inputs that are in only one.
void fact_changes_of_input_names(const FactChanges *changes, Facts before, Facts after);
