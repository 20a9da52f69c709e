// What is different about linking for Windows, with MinGW.
#pragma once

#include "build/target.h"

// A DLL, with its import library.
bool windows_plan_dll(const TargetContext *context, Error *error);
// For every link, before its files.
StrList windows_link_flags(const TargetContext *context);
// The arguments for outside libraries, so that each is found as a DLL or an archive.
StrList windows_libraries(const TargetContext *context, StrList libraries);
