// Changes the names in an ELF file's dynamic table. No code or data moves, so device code and
// debug information stay as they are, and so does the page size that the file can load with.
#pragma once

#include "base/edits.h"
#include "base/error.h"

typedef struct ElfRename {
    const char *from, *to;
} ElfRename;

typedef struct ElfChanges {
    // NULL: leave it. "": remove it. It is written as DT_RPATH, which the loader searches before
    // LD_LIBRARY_PATH, and for the libraries of its libraries too.
    const char *run_path;
    const char *soname;     // NULL: leave it
    VEC(ElfRename) renames; // of needed libraries
} ElfChanges;

// Gives no edits for a file that is as wanted already. Errors leave out the file's name.
bool elf_edit(Arena *arena, Bytes file, const ElfChanges *changes, Edits *edits, Error *error);
