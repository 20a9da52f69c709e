#include "os/runtime.h"

#include "base/path.h"
#include "os/clock.h"
#include "os/env.h"
#include "os/folder.h"
#include "os/kernel.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_private(const struct stat *status)
{
    return S_ISDIR(status->st_mode) && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool make_private(const char *path, bool follow_link, Error *error)
{
    struct stat status;
    int flags = follow_link ? 0 : AT_SYMLINK_NOFOLLOW;
    if (fstatat(AT_FDCWD, path, &status, flags) != 0 &&
        ((mkdir(path, 0700) != 0 && errno != EEXIST) ||
         fstatat(AT_FDCWD, path, &status, flags) != 0))
        return error_system(error, "can't make %s", path);
    return is_private(&status) ||
           error_set(error, "%s isn't a folder that only this user can write to", path);
}

const char *runtime_folder(Arena *arena, Error *error)
{
    const char *chosen = env_get("ARCHWAY_RUNTIME_DIR");
    if (chosen) {
        if (!path_is_absolute(chosen)) {
            error_set(error, "ARCHWAY_RUNTIME_DIR isn't an absolute path");
            return NULL;
        }
        folder_make(path_folder(arena, chosen), NULL);
        return make_private(chosen, true, error) ? str_copy(arena, chosen) : NULL;
    }
    // Build tools that clear the environment should still find the session's folder.
    const char *sessions[] = {env_get("XDG_RUNTIME_DIR"),
                              str_format(arena, "/run/user/%u", geteuid())};
    for (size_t i = 0; i < COUNT_OF(sessions); i++) {
        struct stat status;
        if (!sessions[i] || !path_is_absolute(sessions[i]) || stat(sessions[i], &status) != 0 ||
            !is_private(&status))
            continue;
        const char *folder = path_join(arena, sessions[i], "archway");
        if (make_private(folder, false, NULL))
            return folder;
    }
    const char *folder = str_format(arena, "/tmp/archway-runtime-%u", geteuid());
    return make_private(folder, false, error) ? folder : NULL;
}

uint64_t runtime_unique_number(void)
{
    uint64_t number = 0;
    if (kernel_random(&number, sizeof number) != sizeof number)
        number = (uint64_t)clock_wall_ns() * 2 + ((uint64_t)getpid() << 42);
    return number | 1;
}

// Returns whether it was blocked before.
static bool block_suspension(bool block)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigprocmask(block ? SIG_BLOCK : SIG_UNBLOCK, &signals, &before);
    return sigismember(&before, SIGTSTP) == 1;
}

// A blocking flock has no time limit, and a process under SIGSTOP may be the holder.
static bool wait_for_lock(int descriptor, double seconds)
{
    double pause = 50e-6;
    for (double waited = 0; flock(descriptor, LOCK_EX | LOCK_NB) != 0;) {
        if (errno != EWOULDBLOCK || waited >= seconds || (waited > 0.1 && process_stop_signal()))
            return false;
        clock_sleep(pause);
        waited += pause;
        pause = pause < 0.02 ? pause * 1.5 : pause;
    }
    return true;
}

bool shared_file_open(SharedFile *file, const char *path, double seconds)
{
    file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    if (file->descriptor < 0)
        return false;
    file->held_suspension = block_suspension(true);
    struct stat status;
    if (!wait_for_lock(file->descriptor, seconds) || fstat(file->descriptor, &status) != 0 ||
        !S_ISREG(status.st_mode)) {
        shared_file_close(file);
        return false;
    }
    file->size = (size_t)status.st_size;
    return true;
}

void shared_file_read(const SharedFile *file, size_t limit, Buffer *content)
{
    if (!file->size || file->size > limit)
        return;
    ssize_t got = pread(file->descriptor, buffer_reserve(content, file->size), file->size, 0);
    buffer_commit(content, got > 0 ? (size_t)got : 0);
}

// In place: ext4 sends a file to the disk at once when it is replaced or emptied first.
bool shared_file_write(SharedFile *file, Bytes content)
{
    if (pwrite(file->descriptor, content.data, content.size, 0) != (ssize_t)content.size ||
        (content.size < file->size && ftruncate(file->descriptor, (off_t)content.size) != 0))
        return false;
    file->size = content.size;
    return true;
}

void shared_file_close(SharedFile *file)
{
    close(file->descriptor);
    if (!file->held_suspension)
        block_suspension(false);
}
