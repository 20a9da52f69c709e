// What the formats share during one run. They write into a staging folder.
#pragma once

#include "os/writer.h"
#include "package/package.h"

#define STAGING_PREFIX ".archway-"

typedef struct StagedPackage {
    const char *name;
    const char *marker; // for a folder: a file in it, by which an earlier one is known as ours
} StagedPackage;

typedef struct PackageRun {
    Arena *arena;
    const PackageOptions *options;
    Workers *workers;
    Packer *packer;
    uint64_t time; // of every packed file
    const char *staging;
    VEC(StagedPackage) staged;
} PackageRun;

// Notes a package, and gives the path to write it at: none in a dry run.
bool packing_stage(PackageRun *run, StagedPackage package, const char **path, Error *error);
const char *packing_staged_path(const PackageRun *run, const char *name);
// A path for a file that isn't published.
const char *packing_scratch(const PackageRun *run, const char *name);
int packing_level(const PackageOptions *options, Codec codec);

// A stream that fills one file. It opens the file when its turn comes, and closes it at its end.
typedef struct FileStream {
    PackStream stream;
    Writer file;
} FileStream;

FileStream *packing_file_stream(PackageRun *run, const char *path, Codec codec);
// Waits for all streams, and says whether this one's file was written whole.
bool packing_finish_file(PackageRun *run, FileStream *stream, Error *error);

// Adds a file's content to a stream, and to `hasher` if there is one. It must have `size` bytes.
bool packing_feed(PackageRun *run, PackStream *stream, const char *path, uint64_t size,
                  Hasher *hasher, Error *error);
// Safe on several threads.
bool packing_digest_file(const char *path, Digest *digest, Error *error);

bool package_archives(PackageRun *run, Error *error);
bool package_payloads(PackageRun *run, Error *error);
bool package_wheels(PackageRun *run, Error *error);
bool package_image(PackageRun *run, Error *error);
