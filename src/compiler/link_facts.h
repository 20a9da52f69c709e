// What a link depended on, worked out from what its tools print.
#pragma once

#include "base/map.h"
#include "store/facts.h"

typedef struct LinkFacts {
    Arena *arena;
    Witness *witness;
    const char *scratch; // the link's own temporary files are here
    Map seen;            // paths that are reported already, or covered by the key
    StrList start_files; // names of the objects that the driver added, such as crt1.o
    bool optimised;      // the linker read objects that it had compiled itself
} LinkFacts;

// Reports the file's content if it is there, and its absence otherwise.
void link_facts_path(LinkFacts *facts, const char *path);
// Reports each of `names`, which ends with NULL, in each folder.
void link_facts_search(LinkFacts *facts, StrList folders, const char *const *names);

// Every file that an argument names, as in -Wl,--version-script=FILE or @FILE.
void link_facts_from_arguments(LinkFacts *facts, StrList arguments);
// From GNU ld's --verbose. False if the text isn't that.
bool link_facts_from_trace(LinkFacts *facts, Bytes trace);
// The files that a depfile lists. False if it can't be read.
bool link_facts_from_depfile(LinkFacts *facts, const char *path, StrList *files);
// From the driver's -print-search-dirs: where it looks for `programs`, its specs, and the start
// files seen so far. False if the text isn't that.
bool link_facts_from_driver(LinkFacts *facts, Bytes search_folders, const char *const *programs);

// The arguments with response files expanded, and -Wl, lists and NAME=VALUE taken apart.
StrList link_argument_pieces(Arena *arena, StrList arguments);
