#pragma once

#include "base/str.h"

// $HOME, or the account's home folder where the environment was cleared. NULL if there is none.
const char *home_folder(Arena *arena);
