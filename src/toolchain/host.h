// The compilers and the archiver that make code for a platform. Finding them starts no process.
#pragma once

#include "base/error.h"
#include "toolchain/platform.h"

typedef enum HostTool {
    HOST_CC,
    HOST_CXX,
    HOST_AR,
    HOST_CUDA_CXX, // the C++ compiler under nvcc
    HOST_TOOL_COUNT
} HostTool;

typedef struct HostSearch {
    const Platform *platform;
    StrList roots;       // their bin/ folders come before PATH, except for native defaults
    StrList environment; // changes, as in Command
} HostSearch;

// The tool's path, then any arguments that its variable holds.
bool host_tool_find(Arena *arena, HostTool tool, const HostSearch *search, StrList *command,
                    Error *error);
// The variable that chooses the tool, or NULL if none does.
const char *host_tool_variable(Arena *arena, HostTool tool, const HostSearch *search);

// Every C++ compiler whose name says that it is for the platform, each once: gcc before clang,
// and later versions first.
StrList host_compilers_installed(Arena *arena, const HostSearch *search);
