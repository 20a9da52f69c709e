// What other processes and scratch folders take up.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct GroupUsage {
    int group;         // a process group's id
    uint64_t resident; // bytes, summed over its processes
} GroupUsage;

// Fills in `resident`, and sorts by group. Returns how many processes it had to look at.
unsigned usage_sample(GroupUsage *groups, size_t count);
// From sampled groups. NULL when it isn't among them.
const GroupUsage *usage_find(const GroupUsage *groups, size_t count, int group);
// Equal in two processes only if they see the same process ids.
uint64_t usage_id_space(void);
// Whether job control or a debugger holds the process.
bool usage_is_suspended(int process);

// Whether the folder's files are kept in memory, as in a tmpfs.
bool usage_folder_is_memory(const char *path);
// Whether its file system has no room for another block or file.
bool usage_folder_is_full(const char *path);
// What the files below it occupy. Adds the number of folders that it read to `folders`.
uint64_t usage_folder_bytes(const char *path, size_t *folders);
