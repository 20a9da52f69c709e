#include "os/usage.h"

#include "os/kernel_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static int compare_groups(const void *a, const void *b)
{
    int first = ((const GroupUsage *)a)->group;
    int second = ((const GroupUsage *)b)->group;
    return (first > second) - (first < second);
}

const GroupUsage *usage_find(const GroupUsage *groups, size_t count, int group)
{
    GroupUsage wanted = {.group = group};
    return count ? bsearch(&wanted, groups, count, sizeof *groups, compare_groups) : NULL;
}

static uint64_t resident_bytes(int process)
{
    char path[64];
    char text[160];
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    const char *second = kernel_file_read(path, text, sizeof text) ? strchr(text, ' ') : NULL;
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

// No call lists a group's processes. Asking each for its group costs far less than reading a file.
unsigned usage_sample(GroupUsage *groups, size_t count)
{
    DIR *processes = count ? opendir("/proc") : NULL;
    if (!processes)
        return 0;
    qsort(groups, count, sizeof *groups, compare_groups);
    unsigned seen = 0;
    for (const struct dirent *entry; (entry = readdir(processes)); seen++) {
        int process = (int)strtol(entry->d_name, NULL, 10);
        const GroupUsage *found = process > 0 ? usage_find(groups, count, getpgid(process)) : NULL;
        if (found)
            groups[found - groups].resident += resident_bytes(process);
    }
    closedir(processes);
    return seen;
}

uint64_t usage_id_space(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

bool usage_is_suspended(int process)
{
    char path[64];
    char text[256];
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    const char *name_end = kernel_file_read(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    return name_end && name_end[1] && (name_end[2] == 'T' || name_end[2] == 't');
}

bool usage_folder_is_memory(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

bool usage_folder_is_full(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) != 0)
        return false;
    // File systems that have no fixed size or number of files report zero for both counts.
    bool no_blocks = (geteuid() == 0 ? system.f_bfree : system.f_bavail) == 0;
    return (system.f_blocks && no_blocks) || (system.f_files && !system.f_ffree);
}

static uint64_t bytes_below(int parent, const char *name, unsigned levels, size_t *folders)
{
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        close(descriptor);
        return 0;
    }
    ++*folders;
    uint64_t bytes = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        bytes += (uint64_t)status.st_blocks * 512;
        if (S_ISDIR(status.st_mode) && levels)
            bytes += bytes_below(descriptor, entry->d_name, levels - 1, folders);
    }
    closedir(folder);
    return bytes;
}

uint64_t usage_folder_bytes(const char *path, size_t *folders)
{
    return bytes_below(AT_FDCWD, path, 8, folders);
}
