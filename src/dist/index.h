// dist/PLATFORM/variants.json: which variants are there, what each needs, and their files.
//
//   dist/linux-amd64/VARIANT/...              a variant's own files
//   dist/linux-amd64/lib/cuda-12.4/...        vendor files, stored once for all who list them
//   dist/linux-amd64-rocm/lib/rocm-6.3/...    those of the overlay "rocm"
//
// An overlay's files work where they are, and also once copied over the platform's folder.
#pragma once

#include "base/error.h"
#include "settings/bundle_rules.h"

#define DIST_FOLDER "dist"
#define DIST_INDEX_NAME "variants.json"
#define DIST_FLAT_INDEX_NAME "variants.idx" // made from it: see flat_index.h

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

    StrList vendor_files; // likewise: the libraries that it loads, and their data
    const char *overlay;  // "rocm", or NULL; see dist_file_overlay
    bool is_common;       // no variant to choose: the `per: platform` files, listed as "common"
    StrList external;     // the Python packages whose libraries stay out of its wheels
    BundleRules bundle;   // for its wheels, which get their libraries when they are packed

    // What its own files turned out to hold.
    StrList images; // every kind among them: "sm_80", "compute_90", "gfx1030"
    const char
        *min_driver;      // the oldest NVIDIA driver, by the CUDA that it reports: "12.0", or NULL
    StrList device_needs; // see inspect/device_needs.h
    StrList blas_targets; // the processors that its rocBLAS and hipBLASLt have data for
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
// Writes the flat index too. Leaves an unchanged file untouched.
bool dist_index_write(Arena *arena, const char *dist, const DistIndex *index, Error *error);
// Both files, under dist/, in the order in which to remove them.
StrList dist_index_files(Arena *arena, const char *platform);
bool dist_index_remove(Arena *arena, const char *dist, const char *platform, Error *error);
// NULL when absent.
const DistVariant *dist_index_find(const DistIndex *index, const char *name);

// Its own files, then its vendor files.
StrList dist_variant_files(Arena *arena, const DistVariant *variant);
bool dist_variant_has_wheel(const DistVariant *variant);
// "linux-amd64-rocm"; the platform's own folder for a NULL overlay.
const char *dist_overlay_folder(Arena *arena, const char *platform, const char *overlay);
// The variant's overlay if the file is in that, else NULL.
const char *dist_file_overlay(const char *platform, const DistVariant *variant, const char *file);
// Where the file is once the overlay has been copied over the platform's folder. Under dist/ too.
const char *dist_installed_path(Arena *arena, const char *platform, const DistVariant *variant,
                                const char *file);

// Removes a file under `dist`, and the folders that this leaves empty.
bool dist_remove_file(Arena *arena, const char *dist, const char *file, Error *error);
