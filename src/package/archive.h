// A tree of files as a tar stream.
#pragma once

#include "package/contents.h"

// Writes the file `path`, with `prefix` ("" or "opt/app") before every name. `unpacked`, if given,
// gets the digest of the stream before compression.
bool archive_write_tar(PackageRun *run, const ItemTree *tree, const char *prefix, const char *path,
                       Digest *unpacked, Error *error);
