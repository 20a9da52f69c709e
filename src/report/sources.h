// From what the user names to a timeline.
#pragma once

#include "report/timeline.h"

typedef struct Sources {
    const char *journal;   // or NULL: the first of `ninja_folders` is the whole build
    const char *folder;    // where the build was started
    StrList ninja_folders; // named by the user; others are found
    StrList profiles;      // likewise
} Sources;

// Records that were found, not named, and can't be read are left out, each with a warning.
bool sources_read(Arena *arena, const Sources *sources, Timeline *timeline, StrList *warnings,
                  Error *error);
