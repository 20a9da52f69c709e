#include "run/history.h"

#include "base/path.h"
#include "format/digest.h"
#include "journal/journal.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/process.h"
#include "store/loose_files.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_JOURNALS = 32,
    MOST_BYTES = 64 << 20
};

typedef struct Kept {
    const char *path;
    FileStamp stamp;
} Kept;

const char *history_journal(Arena *arena, const char *cache, const char *folder)
{
    return str_format(arena, "%s/runs/%.32s.jsonl", cache,
                      digest_text(digest_of(bytes_of(folder))).hex);
}

const char *history_begin(Arena *arena, const char *cache, const char *folder, Error *error)
{
    // Containers that share a cache share process ids too.
    const char *path = str_format(arena, "%s.%d-%" PRId64, history_journal(arena, cache, folder),
                                  process_own_id(), clock_wall_ns());
    return journal_start(path, error) ? path : NULL;
}

static int newest_first(const void *a, const void *b)
{
    int64_t first = ((const Kept *)a)->stamp.modified_ns;
    int64_t second = ((const Kept *)b)->stamp.modified_ns;
    return (first < second) - (first > second);
}

static void prune(Arena *arena, const char *latest)
{
    const char *folder = path_folder(arena, latest);
    FolderEntries entries = {0};
    folder_list(arena, folder, &entries, NULL);
    VEC(Kept) others = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = path_join(arena, folder, entries.items[i].name);
        Kept kept = {path, file_info(path).stamp};
        if (loose_files_is_journal(entries.items[i].name) && !str_equal(path, latest))
            VEC_PUSH(arena, &others, kept);
        else
            loose_files_remove_if_abandoned(path, file_link_info(path));
    }
    if (others.count)
        qsort(others.items, others.count, sizeof(Kept), newest_first);
    uint64_t bytes = file_info(latest).stamp.size;
    for (size_t i = 0; i < others.count; i++) {
        bytes += others.items[i].stamp.size;
        if (i + 1 >= MOST_JOURNALS || bytes > MOST_BYTES)
            file_remove(others.items[i].path);
    }
}

const char *history_keep(Arena *arena, const char *cache, const char *folder, const char *journal)
{
    const char *path = history_journal(arena, cache, folder);
    if (!file_move(journal, path, NULL))
        return NULL;
    prune(arena, path);
    return path;
}
