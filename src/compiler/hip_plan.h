// What `clang -### -v` prints for a HIP compile, as a graph of the files that each line reads.
#pragma once

#include "compiler/gcc_command.h"

typedef enum HipTool {
    HIP_DEVICE_COMPILE,
    HIP_DEVICE_LINK,
    HIP_BUNDLE,
    HIP_HOST_COMPILE,
} HipTool;

typedef struct HipLine {
    HipTool tool;
    const char *arch;   // a target id, or NULL
    Arguments words;    // with our paths; a compile's lack its output and its depfile's options
    const char *output; // ours: the same whatever the other architectures
    const char *planned_output;
    StrList inputs;    // the files that it names, apart from a compile's source and headers
    VEC(size_t) needs; // the earlier lines that write some of them

    // A compile's.
    GccCommand front_end;      // where it looks for headers, and what it does with paths
    Arguments depfile_options; // as planned, without the file
    bool writes_depfile;
    size_t action; // the index of -emit-obj or -emit-llvm-bc among its words
    size_t cuid;   // likewise of -cuid=, or 0
} HipLine;

typedef struct HipPlan {
    VEC(HipLine) lines;        // in the order in which the driver would run them
    StrList notes;             // what -v says about the driver's choices
    const char *warnings;      // the driver's own
    const char *rocm;          // the HIP installation that it found, or NULL
    const char *installed_dir; // the driver's folder, or NULL
} HipPlan;

// The driver was given `scratch` as its TMPDIR, and `output` after -o. False if any line isn't
// understood.
bool hip_plan_parse(Arena *arena, const char *text, const char *scratch, const char *output,
                    HipPlan *plan);
bool hip_line_compiles(const HipLine *line);
