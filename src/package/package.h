// Packing what was built. Either every package of a run appears in the output folder, or none.
#pragma once

#include "base/error.h"
#include "format/digest.h"
#include "format/packer.h"
#include "settings/settings.h"

#define PACKAGE_FOLDER "dist/packages"
#define PACKAGE_CHECKSUMS "SHA256SUMS"
#define PACKAGE_PAYLOADS "payloads"

typedef enum PackageFormat {
    PACKAGE_TAR,
    PACKAGE_PAYLOAD,
    PACKAGE_WHEEL,
    PACKAGE_OCI
} PackageFormat;

// Any text may be NULL.
typedef struct WheelOptions {
    const char *tag;    // the platform tag: "manylinux_2_28", "auto" or "linux"
    const char *local;  // the local version, or "none"; by default, that of the toolkit
    StrList external;   // packages whose libraries stay out: "torch", "nvidia", "mylib==1.2"
    StrList excluded;   // patterns of libraries that the system will supply
    StrList sites;      // folders of installed packages, to search for the external ones
    const char *python; // whose packages are searched after those; by default, python3
    bool keeps_names;   // copied libraries don't get a digest in their names
} WheelOptions;

typedef struct ImageOptions {
    const char *base;   // "FOLDER" or "FOLDER:TAG"
    const char *prefix; // where the files go in the image
    const char *tag;
    StrList entrypoint;
} ImageOptions;

typedef struct PackageOptions {
    const Settings *settings;
    PackageFormat format;
    StrList inputs;     // a dist folder or any other; or wheels. None: dist/
    const char *output; // a folder
    StrList platforms;  // none: all
    Codec codec;        // of tar files and image layers
    int level;          // 0: the codec's usual one
    uint64_t max_size;  // of each file; 0: no limit
    bool dry_run, verbose;

    bool without_vendor; // payloads
    WheelOptions wheel;
    ImageOptions image;
} PackageOptions;

// A file or a folder in the output folder.
typedef struct Package {
    const char *name;
    uint64_t size;
    bool is_folder;
    Digest digest; // of a file
} Package;

typedef VEC(Package) Packages;

// A dry run gives only the names.
bool package_run(Arena *arena, const PackageOptions *options, Packages *packages, Error *error);
