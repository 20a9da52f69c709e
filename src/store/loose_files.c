#include "store/loose_files.h"

#include "base/interception.h"
#include "base/path.h"
#include "os/clock.h"
#include "os/folder.h"

#include <string.h>

enum {
    LONG_NAME = 32, // digits of a digest
    SHORT_NAME = 16,
    DRAFT_HOURS = 1,  // that a file can take to write
    BUILD_HOURS = 48, // that a build can take
};

static const char HEX[] = "0123456789abcdef";

// What follows a name's digest of that many digits, or NULL.
static const char *after_digest(const char *name, size_t digits)
{
    return strspn(name, HEX) == digits ? name + digits : NULL;
}

static bool is_digest(const char *name, size_t digits)
{
    return after_digest(name, digits) && !name[digits];
}

// Whether `text` is two numbers with a dash between them, then `ending`.
static bool is_numbered(const char *text, const char *ending)
{
    size_t first = text ? strspn(text, HEX) : 0;
    size_t second = first && text[first] == '-' ? strspn(text + first + 1, HEX) : 0;
    return second && str_equal(text + first + 1 + second, ending);
}

static bool is_older(FileStamp stamp, int hours)
{
    return stamp.modified_ns < clock_wall_ns() - hours * INT64_C(3600000000000);
}

bool loose_files_is_journal(const char *name)
{
    const char *rest = after_digest(name, LONG_NAME);
    return rest && str_equal(rest, ".jsonl");
}

void loose_files_remove_if_abandoned(const char *path, FileInfo info)
{
    const char *name = path_name(path), *rest = after_digest(name, LONG_NAME);
    bool is_draft = file_is_draft_name(name);
    bool is_journal = rest && is_numbered(str_after(rest, ".jsonl."), "");
    if ((is_draft || is_journal) && is_older(info.stamp, is_draft ? DRAFT_HOURS : BUILD_HOURS))
        file_remove(path);
}

static bool is_flags(const char *name)
{
    return is_digest(name, LONG_NAME);
}

static bool is_evidence(const char *name)
{
    const char *extension = path_extension(name);
    return str_equal(name, "key.txt") || str_after(name, "archway") == extension ||
           str_after(name, "plain") == extension;
}

static bool is_nothing(const char *name)
{
    (void)name;
    return false;
}

static void survey(Arena *arena, const char *folder, LooseKind kind,
                   bool (*is_ours)(const char *name), LooseFiles *files)
{
    FolderEntries entries = {0};
    folder_list(arena, folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = path_join(arena, folder, entries.items[i].name);
        FileInfo info = file_link_info(path);
        if (info.type == FILE_REGULAR && is_ours(entries.items[i].name))
            VEC_PUSH(arena, files,
                     (LooseFile){kind, path, info.stamp,
                                 kind == LOOSE_FLAGS && !is_older(info.stamp, BUILD_HOURS)});
        else if (info.type == FILE_REGULAR)
            loose_files_remove_if_abandoned(path, info);
    }
}

static StrList named_folders(Arena *arena, const char *cache, const char *section)
{
    const char *parent = path_join(arena, cache, section);
    FolderEntries entries = {0};
    StrList folders = {0};
    folder_list(arena, parent, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].type == FILE_FOLDER && is_digest(entries.items[i].name, SHORT_NAME))
            strlist_push(arena, &folders, path_join(arena, parent, entries.items[i].name));
    return folders;
}

// A link that leads somewhere stays: a build, or a server that one left behind, may load it.
static void remove_dead_links(Arena *arena, const char *cache)
{
    StrList folders = named_folders(arena, cache, "preload");
    for (size_t i = 0; i < folders.count; i++) {
        const char *link = path_join(arena, folders.items[i], PRELOAD_NAME);
        if (file_link_info(link).type == FILE_LINK && !file_exists(link) && file_remove(link))
            folder_remove_if_empty(folders.items[i]);
    }
}

LooseFiles loose_files_find(Arena *arena, const Store *store, bool with_journals)
{
    const char *cache = path_folder(arena, store->folder);
    LooseFiles files = {0};
    survey(arena, path_join(arena, cache, "flags"), LOOSE_FLAGS, is_flags, &files);
    survey(arena, path_join(arena, cache, "runs"), LOOSE_JOURNAL,
           with_journals ? loose_files_is_journal : is_nothing, &files);
    StrList faults = named_folders(arena, cache, "faults");
    for (size_t i = 0; i < faults.count; i++)
        survey(arena, faults.items[i], LOOSE_FAULT, is_evidence, &files);
    remove_dead_links(arena, cache);
    return files;
}

bool loose_file_is_sound(const LooseFile *file)
{
    Buffer content = {0};
    bool sound =
        file->kind != LOOSE_FLAGS || !file_read(file->path, &content, NULL) ||
        str_starts(digest_text(digest_of(buffer_bytes(&content))).hex, path_name(file->path));
    buffer_free(&content);
    return sound;
}

bool loose_file_remove(const LooseFile *file)
{
    Arena arena = {0};
    bool removed = file_remove(file->path);
    if (file->kind == LOOSE_FAULT)
        folder_remove_if_empty(path_folder(&arena, file->path));
    arena_free(&arena);
    return removed;
}
