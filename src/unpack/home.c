// The private folder:
//
//   VARIANT-DIGEST/   a variant's files. Its users hold a shared lock, and its time is its last use
//   .lock             held while anything below is written or removed
//   .staging/, .file  a folder and a file that aren't finished
#include "unpack/internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK ".lock"
#define STAGING_FOLDER ".staging"
#define STAGING_FILE ".file"

enum {
    LONGEST_WAIT_MS = 5000,
    HOUR = 3600,
    DAY = 24 * HOUR
};

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static DIR *list_folder(int parent, const char *name)
{
    int folder = open_folder(parent, name);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing && folder >= 0)
        close(folder);
    return listing;
}

// Never through a link.
static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return;
    DIR *listing = list_folder(parent, name);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(dirfd(listing), entry->d_name);
    if (listing)
        closedir(listing);
    unlinkat(parent, name, AT_REMOVEDIR);
}

// A finished file is dated to a whole hour, so a later write shows without a record of its own.
// One fixed date would do too, but would make cleaners of /tmp take the file for old.
static bool seal(int output, bool executable)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = time(NULL) / HOUR * HOUR}};
    return fchmod(output, executable ? 0500 : 0400) == 0 && futimens(output, times) == 0 &&
           fsync(output) == 0;
}

static bool is_intact(const ArchwayUnpacked *job, int folder, const UnpackFile *file)
{
    struct stat status;
    mode_t needed = file->executable ? 0500 : 0400;
    if (fstatat(folder, file->path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode) || (status.st_mode & needed) != needed ||
        (uint64_t)status.st_size != file->size)
        return false;
    if (!job->verify && status.st_mtim.tv_sec % HOUR == 0 && status.st_mtim.tv_nsec == 0)
        return true;
    int input = openat(folder, file->path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (input < 0)
        return false;
    bool same = archway_unpack_has_content(file, input);
    close(input);
    return same;
}

// Where folders can't be locked, remove_unused can't lock them either.
static void guard(int folder)
{
    (void)TEMP_FAILURE_RETRY(flock(folder, LOCK_SH));
    futimens(folder, NULL);
}

bool archway_unpack_reuse(ArchwayUnpacked *job, int home)
{
    int folder = open_folder(home, job->id);
    if (folder < 0)
        return false;
    guard(folder);
    for (size_t i = 0; i < job->count; i++) {
        if (!is_intact(job, folder, &job->files[i])) {
            close(folder);
            return false;
        }
    }
    job->guard = folder;
    return true;
}

static bool is_id(const char *name)
{
    const char *dash = strrchr(name, '-');
    return dash && strlen(dash + 1) == UNPACK_ID_DIGITS &&
           strspn(dash + 1, "0123456789abcdef") == UNPACK_ID_DIGITS;
}

static void remove_unused(const ArchwayUnpacked *job, int home)
{
    time_t oldest = time(NULL) - (time_t)job->keep_days * DAY;
    DIR *listing = list_folder(home, ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        int folder = is_id(name) && strcmp(name, job->id) != 0 ? open_folder(home, name) : -1;
        if (folder < 0)
            continue;
        struct stat status;
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 && fstat(folder, &status) == 0 &&
            status.st_mtime <= oldest)
            remove_tree(home, name);
        flock(folder, LOCK_UN); // a child that was forked meanwhile would keep it
        close(folder);
    }
    if (listing)
        closedir(listing);
}

// Whatever else has that name gives way.
static bool make_folder(int parent, const char *path)
{
    struct stat status;
    if (fstatat(parent, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode))
        return true;
    unlinkat(parent, path, 0);
    return mkdirat(parent, path, 0700) == 0;
}

static bool move_into_place(int home, int folder, const char *path)
{
    char parent[UNPACK_LONGEST_PATH + 1];
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        if (!make_folder(folder, parent))
            return false;
    }
    if (renameat(home, STAGING_FILE, folder, path) == 0)
        return true;
    if (errno != EISDIR)
        return false;
    remove_tree(folder, path);
    return renameat(home, STAGING_FILE, folder, path) == 0;
}

static bool cannot_write(ArchwayUnpacked *job, const char *name)
{
    return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "can't write %s: %m", name);
}

// A child that another thread forked meanwhile has the file open for writing until it calls exec,
// and until then the file can't be run. The child shares this lock, so wait for that to go.
static void close_everywhere(int home, int output)
{
    bool locked = flock(output, LOCK_EX | LOCK_NB) == 0;
    close(output);
    int input = locked ? openat(home, STAGING_FILE, O_RDONLY | O_CLOEXEC) : -1;
    if (input < 0)
        return;
    for (int waited = 0; waited < LONGEST_WAIT_MS && flock(input, LOCK_SH | LOCK_NB) != 0; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    close(input);
}

static bool write_file(ArchwayUnpacked *job, int home, int folder, const UnpackFile *file)
{
    int output = openat(home, STAGING_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (output < 0)
        return cannot_write(job, file->path);
    bool written = archway_unpack_inflate(job, file, output) &&
                   (seal(output, file->executable) || cannot_write(job, file->path));
    if (written && file->executable)
        close_everywhere(home, output);
    else
        close(output);
    return written && (move_into_place(home, folder, file->path) || cannot_write(job, file->path));
}

// A new folder appears whole. In one that is there, and may be in use, each bad file is replaced.
static bool write_folder(ArchwayUnpacked *job, int home)
{
    int folder = open_folder(home, job->id);
    bool is_new = folder < 0;
    if (is_new) {
        remove_tree(home, job->id);
        folder = make_folder(home, STAGING_FOLDER) ? open_folder(home, STAGING_FOLDER) : -1;
    }
    if (folder < 0)
        return cannot_write(job, "there");
    bool written = true;
    job->written = 0;
    for (size_t i = 0; written && i < job->count; i++) {
        if (is_new || !is_intact(job, folder, &job->files[i])) {
            written = write_file(job, home, folder, &job->files[i]);
            job->written++;
        }
    }
    if (written && is_new && renameat(home, STAGING_FOLDER, home, job->id) != 0)
        written = cannot_write(job, job->id);
    if (!written) {
        close(folder);
        return false;
    }
    guard(folder);
    job->guard = folder;
    return true;
}

static void remove_unfinished(int home)
{
    remove_tree(home, STAGING_FILE);
    remove_tree(home, STAGING_FOLDER);
}

bool archway_unpack_write(ArchwayUnpacked *job, int home)
{
    int lock = openat(home, LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (lock < 0)
        return cannot_write(job, "there");
    bool written = TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0 ||
                   archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE, "can't lock it: %m");
    if (written) {
        remove_unfinished(home);
        remove_unused(job, home);
        written = write_folder(job, home);
        remove_unfinished(home);
        flock(lock, LOCK_UN);
    }
    close(lock);
    return written;
}
