#include "os/limits.h"

#include "base/buffer.h"
#include "os/cgroup.h"
#include "os/kernel_file.h"

#include <sched.h>
#include <unistd.h>

static Limit host_limit(Arena *arena, const char *root)
{
    Limit host = {.source = LIMIT_HOST, .name = str_concat(arena, root, "/proc/meminfo")};
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    host.cores = cores > 0 ? (unsigned)cores : 1;
    uint64_t kilobytes = 0;
    if (kernel_file_field(host.name, "MemTotal:", &kilobytes))
        host.memory = kilobytes * 1024;
    else if (sysconf(_SC_PHYS_PAGES) > 0)
        host.memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return host;
}

static void add_affinity(Arena *arena, Limits *limits)
{
    cpu_set_t sets[8]; // room for 8192 cores
    if (sched_getaffinity(0, sizeof sets, sets) != 0)
        return;
    unsigned cores = (unsigned)CPU_COUNT_S(sizeof sets, sets);
    if (cores >= limits->items[0].cores)
        return;
    Buffer name = {0};
    for (size_t core = 0; core < 8 * sizeof sets; core++)
        if (CPU_ISSET_S(core, sizeof sets, sets))
            buffer_format(&name, "%zu,", core);
    Limit limit = {.source = LIMIT_AFFINITY, .name = buffer_finish(&name, arena), .cores = cores};
    VEC_PUSH(arena, limits, limit);
}

Limits limits_find(Arena *arena, const char *root)
{
    Limits limits = {0};
    VEC_PUSH(arena, &limits, host_limit(arena, root));
    add_affinity(arena, &limits);
    cgroup_add_limits(arena, root, &limits);
    return limits;
}

uint64_t limit_available(const Limit *limit)
{
    if (!limit->memory)
        return 0;
    if (limit->source != LIMIT_HOST)
        return cgroup_available(limit);
    uint64_t kilobytes = 0;
    return kernel_file_field(limit->name, "MemAvailable:", &kilobytes) ? kilobytes * 1024
                                                                       : limit->memory;
}

uint64_t limits_memory_kills(void)
{
    uint64_t kills = 0;
    kernel_file_field("/proc/vmstat", "oom_kill ", &kills);
    return kills;
}
