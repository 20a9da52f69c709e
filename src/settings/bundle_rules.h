// `bundle:` as plain data: a project's changes to Archway's own rules about what ships.
#pragma once

#include "base/str.h"

// Patterns are for libraries' file names: "libcublas*", "libnuma.so.1".
typedef struct BundleLink {
    const char *library; // a pattern
    const char *item;
} BundleLink;

typedef VEC(BundleLink) BundleLinks;

// Zeroed, it changes nothing.
typedef struct BundleRules {
    StrList include;   // patterns that ship, though they would stay with the system
    StrList exclude;   // patterns that stay out, with all that only they need; beats `include`
    BundleLinks opens; // the item is a pattern for what the library opens by name
    BundleLinks data;  // the item is a file or folder that it reads, from its own folder
    StrList search;    // more folders to look in, before the system's
    StrList run_path;  // more entries for the run paths of the project's own files
    bool strip;        // the project's own files lose their symbols and debug information
} BundleRules;
