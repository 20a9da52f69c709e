#include "format/loader_cache.h"

#include "base/path.h"
#include "format/endian.h"

#include <string.h>

static const char MAGIC[] = "glibc-ld.so.cache1.1", OLD_MAGIC[] = "ld.so-1.7.0";
enum {
    HEADER_SIZE = 48,
    ENTRY_SIZE = 24,
    OLD_HEADER_SIZE = 16,
    OLD_ENTRY_SIZE = 12
};

// Before glibc 2.32, a table in an older format came first.
static Bytes skip_old_table(Bytes cache)
{
    if (cache.size < OLD_HEADER_SIZE || memcmp(cache.data, OLD_MAGIC, strlen(OLD_MAGIC)) != 0)
        return cache;
    uint64_t start = OLD_HEADER_SIZE + (uint64_t)endian_u32(cache.data + 12) * OLD_ENTRY_SIZE;
    start = (start + 7) / 8 * 8;
    return start < cache.size ? (Bytes){cache.data + start, cache.size - start} : bytes_of("");
}

// A NULL name stands for all.
static StrList paths_of(Arena *arena, Bytes cache, const char *name)
{
    StrList paths = {0};
    Bytes table;
    cache = skip_old_table(cache);
    if (cache.size < HEADER_SIZE || memcmp(cache.data, MAGIC, strlen(MAGIC)) != 0 ||
        !bytes_range(cache, HEADER_SIZE, (uint64_t)endian_u32(cache.data + 20) * ENTRY_SIZE,
                     &table))
        return paths;
    for (size_t at = 0; at < table.size; at += ENTRY_SIZE) {
        const char *entry = table.data + at;
        const char *key = bytes_string(cache, endian_u32(entry + 4));
        const char *path = bytes_string(cache, endian_u32(entry + 8));
        if (key && path && !endian_u64(entry + 16) && (!name || str_equal(key, name)))
            strlist_push(arena, &paths, str_copy(arena, path));
    }
    return paths;
}

StrList loader_cache_find(Arena *arena, Bytes cache, const char *name)
{
    return paths_of(arena, cache, name);
}

StrList loader_cache_folders(Arena *arena, Bytes cache)
{
    StrList paths = paths_of(arena, cache, NULL), folders = {0};
    for (size_t i = 0; i < paths.count; i++)
        strlist_push_unique(arena, &folders, path_folder(arena, paths.items[i]));
    return folders;
}
