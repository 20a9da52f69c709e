// Writes one file of a bundle.
#include "bundle/bundle.h"
#include "os/file.h"
#include "os/mapping.h"

bool bundle_edits(Arena *arena, const BundleFile *file, Bytes content, Edits *edits, Error *error)
{
    return elf_edit(arena, content, &file->changes, edits, error) ||
           error_prefix(error, "can't set the run path of %s", file->source);
}

static bool is_in_place(const char *source, Bytes content, Edits edits, const char *destination)
{
    FileInfo info = file_link_info(destination);
    Mapping present = {0};
    bool same = info.type == FILE_REGULAR && info.executable == file_info(source).executable &&
                mapping_open(&present, destination, NULL) &&
                edits_match(edits, content, present.bytes);
    mapping_close(&present);
    return same;
}

bool bundle_write(const BundleFile *file, const char *source, const char *destination, Error *error)
{
    Arena arena = {0};
    Mapping mapping;
    Edits edits;
    bool done = mapping_open(&mapping, source, error) &&
                bundle_edits(&arena, file, mapping.bytes, &edits, error) &&
                (is_in_place(source, mapping.bytes, edits, destination) ||
                 file_copy_edited(source, destination, edits, error));
    mapping_close(&mapping);
    arena_free(&arena);
    return done;
}
