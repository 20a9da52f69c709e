#include "generate/init_files.h"

#include "base/path.h"
#include "os/folder.h"
#include "os/leftovers.h"

enum {
    MOST_FILES = 200000,
    MOST_LEVELS = 32,
    MOST_BYTES_READ = 1 << 20
};

static bool add_folder(Arena *arena, const char *folder, unsigned level, StrList *files,
                       Error *error)
{
    FolderEntries entries = {0};
    if (!folder_list(arena, level ? folder : ".", &entries, error))
        return level > 0; // no build could read it either
    if (level && (level > MOST_LEVELS || folder_is_leftover(path_name(folder), entries)))
        return true;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name, *path = path_join(arena, folder, name);
        if (name[0] == '.' || str_equal(path, "dist") || str_equal(name, "node_modules"))
            continue;
        if (entries.items[i].type == FILE_FOLDER) {
            if (!add_folder(arena, path, level + 1, files, error))
                return false;
        } else if (files->count == MOST_FILES) {
            error_usage(error, "this folder has over %d files", MOST_FILES);
            return error_hint(error, "go to the folder of one project, or name it with -C");
        } else if (entries.items[i].type == FILE_REGULAR || file_is_regular(path)) {
            strlist_push(arena, files, path);
        }
    }
    return true;
}

bool init_files(Arena *arena, StrList *files, Error *error)
{
    return add_folder(arena, "", 0, files, error);
}

const char *init_file_text(Arena *arena, const char *path)
{
    Buffer text = {0};
    if (file_is_regular(path))
        file_read_start(path, MOST_BYTES_READ, &text, NULL);
    const char *whole = buffer_finish(&text, arena), *unmarked = str_after(whole, "\xef\xbb\xbf");
    return unmarked ? unmarked : whole;
}

bool init_files_have(StrList files, const char *extension)
{
    for (size_t i = 0; i < files.count; i++)
        if (str_ends(files.items[i], extension))
            return true;
    return false;
}

const char *init_side_folder(Arena *arena, const char *path)
{
    static const char *const NAMES[] = {"test",  "tests",      "example", "examples", "samples",
                                        "bench", "benchmarks", "doc",     "docs",     NULL};
    StrList names = str_split(arena, path, "/");
    for (size_t i = 0; i + 1 < names.count; i++)
        if (str_among(names.items[i], NAMES))
            return names.items[i];
    return NULL;
}
