// What is different about linking for Windows, with MinGW.
#pragma once

#include "build/target.h"

// A DLL, with its import library.
bool windows_plan_dll(const TargetContext *context, Error *error);
// For every link, before its files.
StrList windows_link_flags(const TargetContext *context);
// The arguments for outside libraries, so that each is found as a DLL or an archive.
StrList windows_libraries(const TargetContext *context, StrList libraries);
// For the links of a build that the target starts. None on another platform.
StrList windows_nested_link_flags(const TargetContext *context);
// Writes the files that those flags name, if the variant is for Windows.
bool windows_prepare(Arena *arena, const VariantPlan *variant, Error *error);
