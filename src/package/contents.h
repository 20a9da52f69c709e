// What there is to pack: the files of each platform in dist/, or of any other folder.
#pragma once

#include "dist/index.h"
#include "os/file.h"
#include "package/packing.h"

typedef struct Item {
    const char *name;   // in the package
    const char *path;   // on disk
    const char *target; // of a link; it stays inside the package
    FileType type;
    bool executable;
    uint64_t size;
} Item;

// One archive's worth. Each folder comes before its entries, which are sorted by name.
typedef struct ItemTree {
    const char *folder;
    const char *overlay; // or NULL
    VEC(Item) items;
} ItemTree;

// All of one platform.
typedef struct Release {
    const char *name, *version; // the version may be NULL
    const char *stem;           // both, fit for a file name: "demo-1.0"
    const char *dist;
    const char *platform; // NULL for a folder with no index
    DistIndex index;
    VEC(ItemTree) trees; // the main one, then the overlays, which unpack over it
} Release;

typedef VEC(Release) Releases;

// The indexes of the chosen platforms in a dist folder, with no trees. None if it has no index.
bool contents_read_indexes(PackageRun *run, const char *dist, Releases *releases, Error *error);
// The run's one input folder. There is at least one release.
bool contents_read(PackageRun *run, Releases *releases, Error *error);
// In any of the trees, or NULL.
const Item *contents_find(const Release *release, const char *name);
// With "_" for each byte other than a letter, a digit or one of `others`.
const char *contents_plain_name(Arena *arena, const char *text, const char *others);
