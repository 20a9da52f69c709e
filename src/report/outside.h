// Finds what Ninja and CMake recorded of a build, and puts it on the timeline.
#pragma once

#include "report/timeline.h"

#define NINJA_LOG_NAME ".ninja_log"

enum {
    OUTSIDE_DEPTH = 2 // of a build folder under its project, as in build/release
};

// Folders with a .ninja_log: `folder` itself, or those at most `depth` below it.
void outside_find_ninja(Arena *arena, const char *folder, unsigned depth, StrList *found);
// The one that was built last, or NULL.
const char *outside_newest_ninja(Arena *arena, const char *folder);

// A timeline of the last run of Ninja in `folder`, with its configure profile if it has one.
bool outside_read_ninja(Arena *arena, const char *folder, Timeline *timeline, Error *error);
// Adds what ran in `folder` during the timeline, and its profile if that is of the same time.
bool outside_merge_ninja(Timeline *timeline, const char *folder, Error *error);
// A profile from before the timeline is put just before its start if `always`, and else left out.
bool outside_merge_profile(Timeline *timeline, const char *path, bool always, Error *error);
