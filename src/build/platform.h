// What a variant's platform and toolkit mean for a target's tools, and for a build that it starts.
#pragma once

#include "build/target.h"

// The tool's path, then the arguments that it always needs, such as --sysroot.
// For HOST_CUDA_CXX it is one that the variant's toolkit accepts.
bool target_tool(const TargetContext *context, HostTool tool, StrList *command, Error *error);
// Flags that point nvcc at the platform's headers and libraries. None in a native build.
StrList target_nvcc_platform_flags(const TargetContext *context);
// Flags for a host link, with which -lcuda and libraries that need libcuda.so.1 link where no
// driver is installed. They give the result no run path. None without a CUDA toolkit.
StrList target_driver_link_flags(const TargetContext *context);

// For a build that the target starts, as in Command. It sets CC, CXX, AR, CUDAHOSTCXX, GOOS and
// GOARCH, and the variable through which the launcher learns of `remove_flags:`. A tool that isn't
// installed is left out, since the build may not need it.
StrList target_tool_environment(const TargetContext *context);
// -DCMAKE_SYSTEM_NAME=... and the like. None in a native build without a sysroot.
StrList target_cmake_platform_options(const TargetContext *context);

// Apply `remove_flags:` to a command or to a link's arguments, and to the response files they name.
bool target_remove_flags(const TargetContext *context, StrList *command, Error *error);
bool target_remove_link_flags(const TargetContext *context, StrList *arguments, Error *error);
