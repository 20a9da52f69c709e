// The Go installations on this machine. Finding them starts no process.
#pragma once

#include "base/str.h"

// The path of each `go`, once, in the order of preference. `environment` is as in Command.
StrList go_search(Arena *arena, StrList roots, StrList environment);
