// What was last shipped with a variant, kept in its work folder. Vendor libraries are too large to
// hash, so the record holds their stamps, and a build that finds those unchanged reads none.
#pragma once

#include "bundle/account.h"
#include "format/digest.h"
#include "os/file.h"

typedef struct Watched {
    const char *path;
    FileStamp stamp; // zero if it was absent
} Watched;

typedef struct Shipment {
    const char *cause; // why it was made. It is part of the step's key, so a new one forces a run
    Digest checked;    // the key of the checks that its libraries passed
    VEC(Watched) watched;
    StrList copies; // one for each library and data file: its path, source and changes

    Account account;
    StrList own_files, vendor_files; // under dist/; own files that no target lists
    StrList images, device_needs, blas_targets;
    const char *min_driver; // or NULL
    const char *problem;    // why a dry run has no forecast, or NULL. Not recorded
} Shipment;

// False, and an empty shipment, if there is no sound record.
bool shipment_read(Arena *arena, const char *path, Shipment *shipment);
bool shipment_write(const char *path, const Shipment *shipment, Error *error);
void shipment_watch(Arena *arena, Shipment *shipment, const char *path);
// The watched paths that have changed since.
StrList shipment_changes(Arena *arena, const Shipment *shipment);
