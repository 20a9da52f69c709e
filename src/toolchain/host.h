// The compilers and the archiver that make code for this machine. Finding them starts no process.
#pragma once

#include "base/error.h"

typedef enum HostTool {
    HOST_CC,
    HOST_CXX,
    HOST_AR,
    HOST_CUDA_CXX, // the C++ compiler under nvcc
    HOST_TOOL_COUNT
} HostTool;

// The tool's path, then any arguments that its variable holds. `environment` is as in Command.
bool host_tool_find(Arena *arena, HostTool tool, StrList environment, StrList *command,
                    Error *error);
