// What Archway keeps in the cache's folder besides the store's entries: flags/, faults/, runs/ and
// preload/. A file counts as Archway's only if it has the very name that Archway would give it.
#pragma once

#include "store/store.h"

typedef enum LooseKind {
    LOOSE_FLAGS,   // a response file with some flags removed
    LOOSE_FAULT,   // evidence from --verify
    LOOSE_JOURNAL, // of a run that has ended
} LooseKind;

typedef struct LooseFile {
    LooseKind kind;
    const char *path;
    FileStamp stamp;
    bool in_use; // a running build may still pass it to a compiler
} LooseFile;

typedef VEC(LooseFile) LooseFiles;

// Journals have a limit of their own. On the way, this removes what killed processes left, and
// links to a preload library that is gone.
LooseFiles loose_files_find(Arena *arena, const Store *store, bool with_journals);
bool loose_file_is_sound(const LooseFile *file);
bool loose_file_remove(const LooseFile *file);

// Whether this name in runs/ is that of an ended run's journal.
bool loose_files_is_journal(const char *name);
// Removes a temporary file or an unfinished journal whose writer must have been killed.
void loose_files_remove_if_abandoned(const char *path, FileInfo info);
