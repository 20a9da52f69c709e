// Telling a project's own folders from those that tools made there.
#pragma once

#include "os/folder.h"

// Whether the folder is what some earlier build, or an environment, left among the sources.
bool folder_is_leftover(const char *name, FolderEntries entries);
