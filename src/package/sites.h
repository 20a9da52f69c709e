// Python's folders of installed packages.
#pragma once

#include "base/str.h"

// The package's dist-info folder in one of them, or NULL. `package` is normalised.
const char *site_find(Arena *arena, const char *site, const char *package);
// "torch==2.9.1". Without its local part, a pin matches that release from any index.
const char *site_pin(Arena *arena, const char *package, const char *info_folder);
// Those of a Python installation or environment, from its top folder.
StrList sites_of_prefix(Arena *arena, const char *prefix);
// Those in which a `kind: wheel` target with this work folder has built.
StrList sites_of_target(Arena *arena, const char *folder);
bool requirement_has_version(const char *requirement);
