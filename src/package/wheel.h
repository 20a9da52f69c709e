// One wheel on its way: it is read, its libraries are planned, it is named, and it is written.
#pragma once

#include "bundle/bundle.h"
#include "dist/index.h"
#include "format/zip.h"
#include "package/packing.h"
#include "package/wheel_text.h"

typedef struct WheelFile {
    const char *name;        // in the archive; its dist-info and data folders have their old names
    const ZipMember *member; // the content, unless `bundled` or `text` replaces it
    Digest digest;           // of that
    const char *unpacked;    // an ELF file's copy on disk, or NULL
    BinaryFacts facts;       // of a program or library
    const BundleFile *bundled; // for one that is added, or may be changed
    Bytes text;
} WheelFile;

typedef struct Wheel {
    PackageRun *run;
    Arena *arena;
    const char *path;
    const DistVariant *variant; // that built it, or NULL
    const char *label;          // the local version that its variant asks for, or NULL
    const char *work;           // the folder of that variant's targets, if it was built here
    const char *dist;           // that holds the variant
    const char *scratch;

    Mapping mapping;
    WheelName name;
    const char *stem; // "name-version", as its dist-info folder spells it
    VEC(WheelFile) files;
    Bytes metadata, wheel_file;

    const char *cpu; // "amd64"; NULL unless the wheel is for Linux with glibc
    Bundle bundle;
    StrList requirements; // to add
} Wheel;

// Checks every member, and unpacks the binaries. The caller closes `mapping`.
bool wheel_read(Wheel *wheel, Error *error);
// Adds the libraries that it loads, and the run paths and requirements for those that stay out.
bool wheel_plan_libraries(Wheel *wheel, Error *error);
// Sets the version and the platform tags, in the name and in both text files.
bool wheel_label(Wheel *wheel, Error *error);
bool wheel_write(Wheel *wheel, const char *path, Error *error);

// Where a member is installed, from site-packages. Scripts and data keep their names.
const char *wheel_installed_path(const Wheel *wheel, const char *name);
void wheel_warn(const Wheel *wheel, const char *message);
