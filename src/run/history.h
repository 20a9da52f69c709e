// The journals of recent runs. They are kept in the cache's folder, one for each folder that a
// run was started in, so that no source tree is written to.
#pragma once

#include "base/error.h"

// The journal of the last run that ended in `folder`, a real path. The file may be absent.
const char *history_journal(Arena *arena, const char *cache, const char *folder);
// Starts a journal for a run of this process, and returns its path.
const char *history_begin(Arena *arena, const char *cache, const char *folder, Error *error);
// Makes `journal` the folder's last one, and drops the oldest of other folders.
const char *history_keep(Arena *arena, const char *cache, const char *folder, const char *journal);
