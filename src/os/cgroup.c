#include "os/cgroup.h"

#include "base/path.h"
#include "os/file.h"
#include "os/kernel_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One tree of groups, and this process's place in it.
typedef struct Hierarchy {
    const char *controller; // NULL for v2, which has them all
    const char *top, *own;  // folders
} Hierarchy;

static bool read_field(const char *folder, const char *name, const char *label, uint64_t *value)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return kernel_file_field(path, label, value);
}

static StrList read_lines(Arena *arena, const char *root, const char *path)
{
    Buffer text = {0};
    file_read(str_concat(arena, root, path), &text, NULL);
    StrList lines = str_split(arena, buffer_text(&text), "\n");
    buffer_free(&text);
    return lines;
}

static bool names_controller(Arena *arena, const char *list, const char *controller)
{
    return strlist_has(str_split(arena, list, ","), controller);
}

// The lines are "4:cpu,cpuacct:/path" in v1 and "0::/path" in v2.
static const char *own_group(Arena *arena, StrList lines, const char *controller)
{
    for (size_t i = 0; i < lines.count; i++) {
        const char *list = strchr(lines.items[i], ':');
        const char *path = list ? strchr(++list, ':') : NULL;
        if (!path)
            continue;
        const char *names = str_slice(arena, list, (size_t)(path - list));
        if (controller ? names_controller(arena, names, controller) : !*names)
            return path + 1;
    }
    return NULL;
}

static const char *unescaped(Arena *arena, const char *field)
{
    return str_replace(arena, str_replace(arena, field, "\\040", " "), "\\134", "\\");
}

// A mount is "ID PARENT DEVICE GROUP FOLDER OPTIONS... - TYPE SOURCE CONTROLLERS".
static bool find_folders(Arena *arena, const char *root, StrList mounts, const char *group,
                         Hierarchy *tree)
{
    for (size_t i = 0; i < mounts.count; i++) {
        if (!strstr(mounts.items[i], tree->controller ? " - cgroup " : " - cgroup2 "))
            continue;
        StrList fields = str_split(arena, mounts.items[i], " ");
        if (fields.count < 9 ||
            (tree->controller &&
             !names_controller(arena, fields.items[fields.count - 1], tree->controller)))
            continue;
        // A container's mount starts at its own group, whose path may be hidden or spelled in full.
        const char *mounted = unescaped(arena, fields.items[3]);
        const char *below = str_equal(mounted, "/") ? group : path_inside(group, mounted);
        bool reachable = below && !str_starts(below, "/..");
        if (reachable || !tree->top) {
            tree->top = str_concat(arena, root, unescaped(arena, fields.items[4]));
            tree->own = reachable ? str_concat(arena, tree->top, below) : tree->top;
            tree->top = path_normalise(arena, tree->top);
            tree->own = path_normalise(arena, tree->own);
        }
        if (reachable)
            break;
    }
    return tree->top != NULL;
}

static unsigned quota_cores(uint64_t quota, uint64_t period)
{
    uint64_t cores = period ? (quota + period - 1) / period : 0;
    return cores < UINT_MAX ? (unsigned)cores : 0;
}

static Limit read_v2(Arena *arena, const char *folder)
{
    Limit limit = {.source = LIMIT_CGROUP_V2, .name = folder};
    uint64_t high = 0;
    read_field(folder, "memory.max", "", &limit.memory);
    // Past memory.high nothing is killed, but compilers crawl.
    if (read_field(folder, "memory.high", "", &high) && (!limit.memory || high < limit.memory))
        limit.memory = high;
    char text[64];
    if (kernel_file_read(path_join(arena, folder, "cpu.max"), text, sizeof text)) {
        char *period = NULL;
        uint64_t quota = strtoull(text, &period, 10);
        limit.cores = quota_cores(quota, strtoull(period, NULL, 10));
    }
    return limit;
}

static Limit read_v1(const Hierarchy *tree, const char *folder)
{
    Limit limit = {.source = LIMIT_CGROUP_V1, .name = folder};
    uint64_t quota = 0;
    uint64_t period = 0;
    if (str_equal(tree->controller, "cpu")) {
        if (read_field(folder, "cpu.cfs_quota_us", "", &quota) &&
            read_field(folder, "cpu.cfs_period_us", "", &period))
            limit.cores = quota_cores(quota, period);
        return limit;
    }
    read_field(folder, "memory.limit_in_bytes", "", &limit.memory);
    // Only the top folder's statistics tell of the groups above it.
    if (str_equal(folder, tree->top) &&
        read_field(folder, "memory.stat", "hierarchical_memory_limit ", &quota) &&
        quota < limit.memory)
        limit.memory = quota;
    return limit;
}

static void add_path(Arena *arena, const Hierarchy *tree, Limits *limits)
{
    const Limit host = limits->items[0];
    for (const char *folder = tree->own;; folder = path_folder(arena, folder)) {
        Limit limit = tree->controller ? read_v1(tree, folder) : read_v2(arena, folder);
        if (limit.cores >= host.cores)
            limit.cores = 0;
        if (host.memory && limit.memory >= host.memory)
            limit.memory = 0;
        if (limit.cores || limit.memory)
            VEC_PUSH(arena, limits, limit);
        if (strlen(folder) <= strlen(tree->top))
            return;
    }
}

void cgroup_add_limits(Arena *arena, const char *root, Limits *limits)
{
    StrList groups = read_lines(arena, root, "/proc/self/cgroup");
    StrList mounts = read_lines(arena, root, "/proc/self/mountinfo");
    const char *controllers[] = {NULL, "memory", "cpu"};
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        Hierarchy tree = {.controller = controllers[i]};
        const char *group = own_group(arena, groups, tree.controller);
        if (group && find_folders(arena, root, mounts, group, &tree))
            add_path(arena, &tree, limits);
    }
}

uint64_t cgroup_available(const Limit *limit)
{
    bool v1 = limit->source == LIMIT_CGROUP_V1;
    uint64_t used = 0;
    read_field(limit->name, v1 ? "memory.usage_in_bytes" : "memory.current", "", &used);

    // A build fills the group with cached files, and the kernel drops those before it kills.
    char path[PATH_MAX];
    char statistics[8192];
    snprintf(path, sizeof path, "%s/memory.stat", limit->name);
    kernel_file_read(path, statistics, sizeof statistics);
    uint64_t inactive = 0;
    uint64_t active = 0;
    kernel_text_field(statistics, v1 ? "total_inactive_file " : "inactive_file ", &inactive);
    kernel_text_field(statistics, v1 ? "total_active_file " : "active_file ", &active);
    used = used > inactive + active ? used - inactive - active : 0;
    return used < limit->memory ? limit->memory - used : 0;
}
