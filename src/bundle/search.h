// Finds a library as the loader would, by reading files.
#pragma once

#include "bundle/bundle.h"

typedef struct Search {
    Arena *arena;
    const BundleRequest *request;
    Bundle *bundle;
    Map seen;     // members of the bundle's `looked_at`
    Map read;     // real path -> BundleFile with only `source`, `size` and `facts`
    Buffer cache; // ld.so.cache
    bool cache_read;
} Search;

typedef VEC(BundleFile) Candidates;

void search_free(Search *search);
void search_note(Search *search, const char *path);
// Fills in `source`, `origin`, `size` and `facts`.
bool search_read(Search *search, const char *path, BundleFile *file, Error *error);
// `found->source` stays NULL if there is none. Only a damaged library is an error.
bool search_find(Search *search, const BundleFile *user, const char *name, BundleFile *found,
                 Error *error);
// What matches in the first folder that has any: each file once, with the `name` to open it by.
bool search_find_opened(Search *search, const BundleFile *user, const char *pattern,
                        Candidates *found, Error *error);
// For messages.
StrList search_folders(Search *search, const BundleFile *user);
// "aarch64-linux-gnu", as Debian names a platform's folders and tools.
const char *search_triple(Arena *arena, const BinaryFacts *facts);
// What follows $ORIGIN in a run path's entry, or NULL.
const char *search_after_origin(const char *entry);
