// The header of attention.hip. The benchmark edits the line that is marked.
#pragma once

#include <hip/hip_runtime.h>

inline bool launched()
{
    // host edit
    return hipGetLastError() == hipSuccess;
}
