// Asks a C or C++ compiler what it is and what it builds for.
#pragma once

#include "engine/engine.h"
#include "toolchain/platform.h"

typedef struct HostCompiler {
    StrList command;     // its path, then any fixed arguments
    const char *problem; // why it can't be used, or NULL. The rest is only set without one

    const char *family;       // "gcc" or "clang"
    const char *version;      // "12.2.0"
    const char *triple;       // "aarch64-linux-gnu"
    const Platform *platform; // NULL if Archway doesn't build for it
} HostCompiler;

// Adds a cached step that fills in the rest of `compiler`.
void compiler_probe_add(Engine *engine, Arena *arena, HostCompiler *compiler);
