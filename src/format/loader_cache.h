// glibc's /etc/ld.so.cache.
#pragma once

#include "base/buffer.h"

// The paths that it lists for a library's name, best first, for every CPU that it has. Builds for
// optional instruction sets (glibc-hwcaps) are left out. A damaged cache lists nothing.
StrList loader_cache_find(Arena *arena, Bytes cache, const char *name);
// The folders of all its libraries.
StrList loader_cache_folders(Arena *arena, Bytes cache);
