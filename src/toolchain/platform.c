#include "toolchain/platform.h"

#include "os/host.h"

#include <string.h>

const Platform PLATFORMS[] = {
    {"linux-amd64",
     {"x86_64-linux-gnu", "x86_64-conda-linux-gnu", "x86_64-unknown-linux-gnu",
      "x86_64-pc-linux-gnu"},
     "g++-x86-64-linux-gnu",
     .go_os = "linux",
     .go_arch = "amd64",
     .cmake_system = "Linux",
     .cmake_processor = "x86_64",
     .cuda_target = "x86_64-linux"},
    {"linux-arm64",
     {"aarch64-linux-gnu", "aarch64-buildroot-linux-gnu", "aarch64-conda-linux-gnu",
      "aarch64-none-linux-gnu", "aarch64-unknown-linux-gnu", "aarch64-linux"},
     "g++-aarch64-linux-gnu",
     .go_os = "linux",
     .go_arch = "arm64",
     .cmake_system = "Linux",
     .cmake_processor = "aarch64",
     .cuda_target = "sbsa-linux"},
    {"windows-amd64",
     {"x86_64-w64-mingw32"},
     "g++-mingw-w64-x86-64-posix",
     .go_os = "windows",
     .go_arch = "amd64",
     .cmake_system = "Windows",
     .cmake_processor = "AMD64",
     .windows = true},
    {0},
};

const Platform *platform_find(const char *name)
{
    for (const Platform *platform = PLATFORMS; platform->name; platform++)
        if (str_equal(platform->name, name))
            return platform;
    // Any other Linux machine can still build for itself.
    static const Platform OTHER = {"linux-other", .go_os = "linux", .go_arch = ""};
    return str_equal(name, OTHER.name) ? &OTHER : NULL;
}

const Platform *platform_of_this_machine(void)
{
    return platform_find(host_platform());
}

const Platform *platform_of_triple(const char *triple)
{
    bool amd64 = str_starts(triple, "x86_64-");
    if (strstr(triple, "-mingw32") || strstr(triple, "-windows-gnu"))
        return amd64 ? platform_find("windows-amd64") : NULL;
    if (!strstr(triple, "-linux") || strstr(triple, "-android"))
        return NULL;
    if (str_starts(triple, "aarch64-") || str_starts(triple, "arm64-"))
        return platform_find("linux-arm64");
    return amd64 ? platform_find("linux-amd64") : NULL;
}

bool platform_is_cross(const Platform *platform)
{
    return platform != platform_of_this_machine();
}
