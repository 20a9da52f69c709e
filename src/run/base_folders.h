// Choosing the folders whose place mustn't matter, so that another checkout hits.
#pragma once

#include "base/str.h"

// The top of the project that `command` builds, then its build folder if that is elsewhere, then
// other spellings of the two. Empty where the command starts in a home or system folder.
StrList base_folders_choose(Arena *arena, StrList command);
