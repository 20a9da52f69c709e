// dist/PLATFORM/variants.json: which variants are there, what each needs, and their files.
#pragma once

#include "base/error.h"

#define DIST_FOLDER "dist"
#define DIST_INDEX_NAME "variants.json"

enum {
    DIST_INDEX_VERSION = 1
};

typedef struct DistVariant {
    const char *name;
    const char *backend; // "cpu", "cuda"
    StrList cpu;         // the instruction sets that it needs
    const char *toolkit; // "12.4", or NULL
    StrList archs;       // as `archs:` spells them
    unsigned jetpack;    // the JetPack release that it needs, or 0
    StrList files;       // normalised, under dist/: "linux-amd64/cpu/runner"
} DistVariant;

typedef struct DistIndex {
    const char *platform;
    const char *project, *project_version; // the version may be NULL
    VEC(DistVariant) variants;
} DistIndex;

// The platforms that have an index in the folder `dist`.
StrList dist_platforms(Arena *arena, const char *dist);
const char *dist_index_path(Arena *arena, const char *dist, const char *platform);

// An absent index is empty. One that names a file outside `dist` is damaged.
bool dist_index_read(Arena *arena, const char *dist, const char *platform, DistIndex *index,
                     Error *error);
// Leaves an unchanged file untouched.
bool dist_index_write(Arena *arena, const char *dist, const DistIndex *index, Error *error);
// NULL when absent.
const DistVariant *dist_index_find(const DistIndex *index, const char *name);

// Removes a file under `dist`, and the folders that this leaves empty.
bool dist_remove_file(Arena *arena, const char *dist, const char *file, Error *error);
