// Host links, device links and archives, as top-level steps that are remembered and cached.
#pragma once

#include "engine/engine.h"
#include "toolchain/cuda.h"

typedef enum LinkKind {
    LINK_HOST,
    LINK_DEVICE,
    LINK_ARCHIVE
} LinkKind;

// All that a request points to must last as long as the engine.
typedef struct LinkRequest {
    LinkKind kind;
    StrList tool;      // the path of the compiler driver, nvcc or ar, with any fixed arguments
    StrList arguments; // flags and files, without the output
    StrList inputs;    // the arguments that other steps make, in the same order. Their folders
                       // don't reach the key, so equal links of two variants are one
    const char *output;
    const char *import_library; // a second output, for a DLL; or NULL
    StrList environment;        // changes, as in Command
    const Roots *roots;
    const char *variant; // for display, or NULL

    // For a device link.
    const CudaToolkit *toolkit;
    const char *host_compiler;
} LinkRequest;

// The caller says which steps it needs.
Step *link_add(Engine *engine, const LinkRequest *request);
// The command as a person would type it.
StrList link_command(Arena *arena, const LinkRequest *request);
