// What `cmake --profiling-format=google-trace` writes: a begin and an end for every call.
#pragma once

#include "base/buffer.h"

// The name under which a build folder's profile is found.
#define CMAKE_PROFILE_NAME "cmake-profile.json"

typedef struct CmakeCall {
    const char *name;      // "find_package"
    const char *arguments; // their start
    const char *location;  // "CMakeLists.txt:4"
    double start, end;     // seconds on CMake's steady clock
    unsigned depth;
} CmakeCall;

typedef VEC(CmakeCall) CmakeCalls;

// Leaves out calls of under a millisecond, which are nearly all. A profile that was cut short gives
// the calls that had ended. False if it is no profile.
bool cmake_profile_parse(Arena *arena, Bytes text, CmakeCalls *calls);
