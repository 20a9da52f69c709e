#include "store/counters.h"

#include "base/path.h"
#include "os/folder.h"
#include "os/lock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static Counter *find_or_add(Arena *arena, Counters *counters, const char *name)
{
    for (size_t i = 0; i < counters->count; i++)
        if (str_equal(counters->items[i].name, name))
            return &counters->items[i];
    VEC_PUSH(arena, counters, (Counter){str_copy(arena, name), 0});
    return &counters->items[counters->count - 1];
}

void counters_add(Arena *arena, Counters *counters, const char *name, int64_t amount)
{
    find_or_add(arena, counters, name)->value += amount;
}

int64_t counters_get(Counters counters, const char *name)
{
    for (size_t i = 0; i < counters.count; i++)
        if (str_equal(counters.items[i].name, name))
            return counters.items[i].value;
    return str_equal(name, COUNTER_SIZE) ? -1 : 0;
}

// A line is a name, a space and a number. Any other line is dropped.
static Counters parse(Arena *arena, const char *text)
{
    static const char NAME_LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789._-";
    Counters counters = {0};
    StrList lines = str_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        size_t length = strspn(line, NAME_LETTERS);
        size_t digits = line[length] == ' ' ? strspn(line + length + 1, "0123456789") : 0;
        if (length && digits && digits <= 18 && !line[length + 1 + digits])
            find_or_add(arena, &counters, str_slice(arena, line, length))->value =
                strtoll(line + length + 1, NULL, 10);
    }
    return counters;
}

Counters counters_load(Arena *arena, const char *folder)
{
    Buffer text = {0};
    file_read(path_join(arena, folder, "counters"), &text, NULL);
    return parse(arena, buffer_finish(&text, arena));
}

static bool begin_update(Arena *arena, const char *folder, FileLock *lock, Counters *counters)
{
    const char *path = path_join(arena, folder, "counters");
    if (!lock_take(lock, path, true) && !(folder_make(folder, NULL) && lock_take(lock, path, true)))
        return false;
    Buffer text = {0};
    lock_read(lock, &text);
    *counters = parse(arena, buffer_finish(&text, arena));
    return true;
}

static bool end_update(FileLock *lock, Counters counters)
{
    Buffer text = {0};
    for (size_t i = 0; i < counters.count; i++)
        if (counters.items[i].value >= 0)
            buffer_format(&text, "%s %" PRId64 "\n", counters.items[i].name,
                          counters.items[i].value);
    bool written = lock_write(lock, buffer_bytes(&text));
    buffer_free(&text);
    lock_release(lock);
    return written;
}

Counters counters_commit(Arena *arena, const char *folder, Counters changes)
{
    FileLock lock;
    Counters totals = {0};
    if (!begin_update(arena, folder, &lock, &totals))
        return totals;
    for (size_t i = 0; i < changes.count; i++)
        if (counters_get(totals, changes.items[i].name) >= 0)
            counters_add(arena, &totals, changes.items[i].name, changes.items[i].value);
    end_update(&lock, totals);
    return totals;
}

void counters_set_size(const char *folder, int64_t size)
{
    Arena arena = {0};
    FileLock lock;
    Counters totals;
    if (begin_update(&arena, folder, &lock, &totals)) {
        find_or_add(&arena, &totals, COUNTER_SIZE)->value = size;
        end_update(&lock, totals);
    }
    arena_free(&arena);
}

bool counters_zero(const char *folder)
{
    Arena arena = {0};
    FileLock lock;
    Counters totals;
    bool zeroed = begin_update(&arena, folder, &lock, &totals);
    if (zeroed) {
        Counter size = {COUNTER_SIZE, counters_get(totals, COUNTER_SIZE)};
        zeroed = end_update(&lock, (Counters){&size, 1, 1});
    }
    arena_free(&arena);
    return zeroed;
}
