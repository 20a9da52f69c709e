// A folder of plain sources, sorted into what each variant and target would compile.
#pragma once

#include "generate/init_outline.h"

// The variants that compile a source.
typedef enum Side {
    SIDE_ALL,
    SIDE_CPU, // a GPU source defines the same functions
    SIDE_CUDA,
    SIDE_ROCM,
    SIDE_COUNT
} Side;

typedef struct SourceUnit {
    const char *path;
    Side side;
    Outline outline;
} SourceUnit;

typedef struct Survey {
    VEC(SourceUnit) units;
    StrList left_out; // the names of folders of tests and examples
    StrList include;  // folders
    StrList link[SIDE_COUNT], defines[SIDE_COUNT];
    bool has_openmp;
    bool host_needs_gpu; // host code can't be built without the GPU sources
} Survey;

Survey init_survey(Arena *arena, StrList files);
