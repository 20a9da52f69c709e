#include "package/output.h"

#include "base/map.h"
#include "base/path.h"
#include "base/units.h"
#include "os/folder.h"
#include "os/lock.h"

#include <string.h>

enum {
    NAME_COLUMN = 2 * DIGEST_SIZE + 2 // in a line of the checksum file
};

typedef struct HashedFile {
    WorkerJob job;
    const char *name, *path; // in the output folder, and in the staging folder
    size_t package;
    uint64_t size;
    Digest digest;
    bool whole;
} HashedFile;

typedef VEC(HashedFile) HashedFiles;

static void hash_file(WorkerJob *job)
{
    HashedFile *file = (HashedFile *)job;
    file->whole = packing_digest_file(file->path, &file->digest, NULL);
}

static bool list_files(PackageRun *run, size_t package, const char *name, HashedFiles *files,
                       Error *error)
{
    const char *path = packing_staged_path(run, name);
    FileInfo info = file_info(path);
    if (info.type != FILE_FOLDER) {
        VEC_PUSH(run->arena, files,
                 (HashedFile){.job.run = hash_file,
                              .name = name,
                              .path = path,
                              .package = package,
                              .size = info.stamp.size});
        return true;
    }
    FolderEntries entries;
    bool listed = folder_list(run->arena, path, &entries, error);
    for (size_t i = 0; listed && i < entries.count; i++)
        listed = list_files(run, package, path_join(run->arena, name, entries.items[i].name), files,
                            error);
    return listed;
}

static bool hash_files(PackageRun *run, HashedFiles files, Error *error)
{
    for (size_t i = 0; i < files.count; i++)
        workers_add(run->workers, &files.items[i].job);
    for (size_t i = 0; i < files.count; i++)
        workers_wait(run->workers, &files.items[i].job);
    for (size_t i = 0; i < files.count; i++)
        if (!files.items[i].whole)
            return error_set(error, "can't read %s back", files.items[i].path);
    return true;
}

static bool check_size(PackageRun *run, const HashedFile *file, Error *error)
{
    uint64_t limit = run->options->max_size;
    if (!limit || file->size <= limit)
        return true;
    error_set(error, "%s is %s, over the limit of %s", file->name,
              size_text(run->arena, file->size), size_text(run->arena, limit));
    return error_hint(error, "\"archway inspect\" shows what takes the room");
}

static bool may_replace(PackageRun *run, const StagedPackage *package, Error *error)
{
    const char *path = path_join(run->arena, run->options->output, package->name);
    FileType type = file_link_info(path).type;
    bool ours = package->marker ? type == FILE_FOLDER &&
                                      file_exists(path_join(run->arena, path, package->marker))
                                : type != FILE_FOLDER;
    if (ours || type == FILE_ABSENT || (type == FILE_FOLDER && folder_remove_if_empty(path)))
        return true;
    error_set(error, "%s is in the way, and is not an earlier package", path);
    return error_hint(error, "move it, or choose another folder with -o");
}

static bool move_into_place(PackageRun *run, size_t number, Error *error)
{
    const StagedPackage *package = &run->staged.items[number];
    const char *path = path_join(run->arena, run->options->output, package->name);
    const char *old = str_format(run->arena, "%s/old-%zu", run->staging, number);
    bool set_aside = package->marker && file_exists(path);
    if (!folder_make(path_folder(run->arena, path), error) ||
        (set_aside && !file_move(path, old, error)))
        return false;
    if (file_move(packing_staged_path(run, package->name), path, error))
        return true;
    if (set_aside)
        file_move(old, path, NULL);
    return false;
}

// As sha256sum writes it: a line whose name has escapes starts with a backslash.
static const char *checksum_line(Arena *arena, const HashedFile *file)
{
    const char *name =
        str_replace(arena, str_replace(arena, file->name, "\\", "\\\\"), "\n", "\\n");
    return str_format(arena, "%s%s  %s", str_equal(name, file->name) ? "" : "\\",
                      digest_text(file->digest).hex, name);
}

static const char *name_in_line(Arena *arena, const char *line)
{
    bool escaped = line[0] == '\\';
    if (strlen(line) <= NAME_COLUMN + (size_t)escaped)
        return NULL;
    char *name = str_copy(arena, line + escaped + NAME_COLUMN), *to = name;
    for (const char *from = name; *from; from++) {
        bool is_escape = escaped && from[0] == '\\' && from[1];
        from += is_escape;
        *to++ = (char)(is_escape && *from == 'n' ? '\n' : *from);
    }
    *to = '\0';
    return name;
}

// Earlier runs' lines stay for as long as their files do.
static Bytes merge_checksums(PackageRun *run, const char *earlier, HashedFiles files)
{
    Arena *arena = run->arena;
    Map lines = {0};
    StrList names = {0}, old = str_split(arena, earlier, "\n");
    for (size_t i = 0; i < files.count; i++) {
        map_put(arena, &lines, files.items[i].name, (void *)checksum_line(arena, &files.items[i]));
        strlist_push(arena, &names, files.items[i].name);
    }
    for (size_t i = 0; i < old.count; i++) {
        const char *name = name_in_line(arena, old.items[i]);
        if (name && !map_get(&lines, name) &&
            file_is_regular(path_join(arena, run->options->output, name))) {
            map_put(arena, &lines, name, (void *)old.items[i]);
            strlist_push(arena, &names, name);
        }
    }
    strlist_sort(names);
    Buffer text = {0};
    for (size_t i = 0; i < names.count; i++)
        buffer_format(&text, "%s\n", (const char *)map_get(&lines, names.items[i]));
    return bytes_of(buffer_finish(&text, arena));
}

// The checksum file is also the lock, as runs for different formats may share the folder.
static bool publish_locked(PackageRun *run, HashedFiles files, Error *error)
{
    const char *path = path_join(run->arena, run->options->output, PACKAGE_CHECKSUMS);
    FileLock lock;
    if (!lock_take(&lock, path, true))
        return error_system(error, "can't write %s", path);
    Buffer earlier = {0};
    bool done = lock_read(&lock, &earlier) || error_system(error, "can't read %s", path);
    for (size_t i = 0; done && i < run->staged.count; i++)
        done = move_into_place(run, i, error);
    done = done && (lock_write(&lock, merge_checksums(run, buffer_text(&earlier), files)) ||
                    error_system(error, "can't write %s", path));
    buffer_free(&earlier);
    lock_release(&lock);
    return done;
}

bool output_publish(PackageRun *run, Packages *packages, Error *error)
{
    HashedFiles files = {0};
    for (size_t i = 0; i < run->staged.count; i++) {
        const StagedPackage *staged = &run->staged.items[i];
        VEC_PUSH(run->arena, packages,
                 (Package){.name = staged->name, .is_folder = staged->marker != NULL});
        if (!run->options->dry_run &&
            !(may_replace(run, staged, error) && list_files(run, i, staged->name, &files, error)))
            return false;
    }
    if (run->options->dry_run)
        return true;
    for (size_t i = 0; i < files.count; i++)
        if (!check_size(run, &files.items[i], error))
            return false;
    if (!hash_files(run, files, error))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        Package *package = &packages->items[files.items[i].package];
        package->size += files.items[i].size;
        package->digest = files.items[i].digest;
    }
    return publish_locked(run, files, error);
}
