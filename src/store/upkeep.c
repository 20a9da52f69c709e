#include "store/upkeep.h"

#include "base/path.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/lock.h"
#include "store/counters.h"
#include "store/loose_files.h"
#include "store/precedent.h"

#include <stdlib.h>

// The records of `explain` outlive their results, up to this part of the cache, so that it can say
// that one was evicted.
static const uint64_t PRECEDENTS_ONE_IN = 20;

typedef enum Section {
    SECTION_RESULTS,
    SECTION_BLOBS,
    SECTION_DIGESTS,
    SECTION_PRECEDENTS,
    SECTION_LOOSE, // not a folder: see loose_files.h
} Section;
static const char *const SECTION_NAMES[] = {"results", "blobs", "digests", PRECEDENT_SECTION};

typedef struct Entry {
    union {
        Digest name;
        const LooseFile *loose;
    };
    int64_t used_ns;
    uint64_t size;
    Section section;
    bool spared; // by this trim
} Entry;

typedef struct Survey {
    const Store *store;
    Arena arena;
    Buffer entries; // of Entry: a million of them would waste too much of an arena
    UpkeepReport report;
} Survey;

static void survey_add(Survey *survey, const Entry *entry)
{
    buffer_add(&survey->entries, entry, sizeof *entry);
    survey->report.files++;
    survey->report.size += entry->size;
}

static void survey_shard(Survey *survey, Section section, unsigned shard)
{
    Arena arena = {0};
    const char *prefix = str_format(&arena, "%02x", shard);
    const char *folder =
        str_format(&arena, "%s/%s/%s", survey->store->folder, SECTION_NAMES[section], prefix);
    FolderEntries names;
    folder_list(&arena, folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i].name;
        const char *path = path_join(&arena, folder, name);
        FileInfo info = file_link_info(path);
        Entry entry = {.used_ns = info.stamp.modified_ns, .section = section};
        entry.size = (uint64_t)store_disk_size(info.stamp.size);
        if (info.type != FILE_REGULAR)
            continue;
        if (digest_parse(str_concat(&arena, prefix, name), &entry.name))
            survey_add(survey, &entry);
        else
            loose_files_remove_if_abandoned(path, info);
    }
    arena_free(&arena);
}

static Survey survey_start(const Store *store, bool with_journals)
{
    Survey survey = {.store = store};
    for (Section section = 0; section < SECTION_LOOSE; section++)
        for (unsigned shard = 0; shard < 256; shard++)
            survey_shard(&survey, section, shard);
    LooseFiles loose = loose_files_find(&survey.arena, store, with_journals);
    for (size_t i = 0; i < loose.count; i++)
        survey_add(&survey, &(Entry){.loose = &loose.items[i],
                                     .used_ns = loose.items[i].stamp.modified_ns,
                                     .size = (uint64_t)store_disk_size(loose.items[i].stamp.size),
                                     .section = SECTION_LOOSE,
                                     .spared = loose.items[i].in_use});
    return survey;
}

static Entry *survey_entries(const Survey *survey, size_t *count)
{
    *count = survey->entries.size / sizeof(Entry);
    return (Entry *)survey->entries.data;
}

static const char *entry_path(Arena *arena, const Survey *survey, const Entry *entry)
{
    DigestText name = digest_text(entry->name);
    return str_format(arena, "%s/%s/%.2s/%s", survey->store->folder, SECTION_NAMES[entry->section],
                      name.hex, name.hex + 2);
}

static void survey_remove(Survey *survey, const Entry *entry)
{
    Arena arena = {0};
    if (entry->section == SECTION_LOOSE ? loose_file_remove(entry->loose)
                                        : file_remove(entry_path(&arena, survey, entry))) {
        survey->report.files--;
        survey->report.size -= entry->size;
        survey->report.removed_files++;
        survey->report.removed_size += entry->size;
    } else {
        survey->report.stuck_files++;
    }
    arena_free(&arena);
}

static UpkeepReport survey_finish(Survey *survey)
{
    if (file_is_folder(survey->store->folder))
        counters_set_size(survey->store->folder, (int64_t)survey->report.size);
    buffer_free(&survey->entries);
    arena_free(&survey->arena);
    return survey->report;
}

UpkeepReport upkeep_measure(const Store *store)
{
    Survey survey = survey_start(store, false);
    return survey_finish(&survey);
}

static int compare_use(const void *a, const void *b)
{
    int64_t first = ((const Entry *)a)->used_ns;
    int64_t second = ((const Entry *)b)->used_ns;
    return (first > second) - (first < second);
}

static void remove_oldest(Survey *survey, uint64_t target)
{
    size_t count = 0;
    Entry *entries = survey_entries(survey, &count);
    if (count > 1)
        qsort(entries, count, sizeof *entries, compare_use);
    uint64_t precedents = 0;
    for (size_t i = count; i-- > 0;) {
        if (entries[i].section != SECTION_PRECEDENTS)
            continue;
        precedents += entries[i].size;
        entries[i].spared = precedents < target / PRECEDENTS_ONE_IN;
    }
    for (size_t i = 0; i < count && (survey->report.size > target || target == 0); i++)
        if (!entries[i].spared)
            survey_remove(survey, &entries[i]);
}

UpkeepReport upkeep_trim(const Store *store, uint64_t target)
{
    Survey survey = survey_start(store, false);
    remove_oldest(&survey, target);
    return survey_finish(&survey);
}

UpkeepReport upkeep_clear(const Store *store)
{
    Survey survey = survey_start(store, true);
    size_t count = 0;
    const Entry *entries = survey_entries(&survey, &count);
    for (size_t i = 0; i < count; i++)
        survey_remove(&survey, &entries[i]);
    return survey_finish(&survey);
}

void upkeep_enforce_limit(const Store *store, uint64_t limit)
{
    Arena arena = {0};
    FileLock lock;
    if (lock_take(&lock, path_join(&arena, store->folder, "trim.lock"), false)) {
        Survey survey = survey_start(store, false);
        // Leaving room means that a full cache is walked once per tenth of its size written.
        if (survey.report.size > limit)
            remove_oldest(&survey, limit / 10 * 9);
        survey_finish(&survey);
        lock_release(&lock);
    }
    arena_free(&arena);
}

static bool is_sound(const Survey *survey, const Entry *entry)
{
    if (entry->section == SECTION_LOOSE)
        return loose_file_is_sound(entry->loose);
    Arena arena = {0};
    Buffer file = {0};
    const char *path = entry_path(&arena, survey, entry);
    bool sound = false;
    if (!file_read(path, &file, NULL))
        sound = !file_exists(path); // trimmed meanwhile
    else if (entry->section == SECTION_BLOBS)
        sound = store_blob_is_sound(entry->name, buffer_bytes(&file));
    else if (entry->section == SECTION_RESULTS)
        sound = store_results_are_sound(entry->name, buffer_bytes(&file));
    else if (entry->section == SECTION_PRECEDENTS)
        sound = precedent_is_sound(buffer_bytes(&file));
    else
        sound = file.size == 2 * sizeof(Digest); // the rest is checked at each use
    buffer_free(&file);
    arena_free(&arena);
    return sound;
}

UpkeepReport upkeep_verify(const Store *store)
{
    Survey survey = survey_start(store, false);
    size_t count = 0;
    const Entry *entries = survey_entries(&survey, &count);
    for (size_t i = 0; i < count; i++)
        if (!is_sound(&survey, &entries[i]))
            survey_remove(&survey, &entries[i]);
    return survey_finish(&survey);
}

void upkeep_settle(Arena *arena, Store *store, Counters *counters, uint64_t limit)
{
    if (store->damaged)
        counters_add(arena, counters, "cache.damaged", store->damaged);
    if (store->grown)
        counters_add(arena, counters, COUNTER_SIZE, store->grown);
    if (counters->count) {
        Arena totals = {0};
        int64_t size =
            counters_get(counters_commit(&totals, store->folder, *counters), COUNTER_SIZE);
        if (store->grown > 0 && (size < 0 || (uint64_t)size > limit))
            upkeep_enforce_limit(store, limit);
        arena_free(&totals);
    }
    counters->count = 0;
    store->grown = 0;
    store->damaged = 0;
}
