#include "toolchain/inventory.h"

#include "toolchain/cuda_host.h"
#include "toolchain/probe.h"

static const char *one_line(Arena *arena, const Error *error)
{
    return str_replace(arena, error->message, "\n  ", "; ");
}

static void add_compiler(Arena *arena, Inventory *inventory, StrList command)
{
    FileStamp stamp = file_info(command.items[0]).stamp;
    for (size_t i = 0; command.count == 1 && i < inventory->compilers.count; i++) {
        StrList known = inventory->compilers.items[i].command;
        if (known.count == 1 && stamp_equal(file_info(known.items[0]).stamp, stamp))
            return;
    }
    VEC_PUSH(arena, &inventory->compilers, (HostCompiler){.command = command});
}

static void add_platform(Arena *arena, Inventory *inventory, const HostSearch *search)
{
    PlatformEntry entry = {.platform = search->platform};
    Error error;
    if (!host_tool_find(arena, HOST_CC, search, &entry.c, &error) ||
        !host_tool_find(arena, HOST_CXX, search, &entry.cxx, &error))
        entry.problem = one_line(arena, &error);
    VEC_PUSH(arena, &inventory->platforms, entry);

    StrList installed = host_compilers_installed(arena, search);
    for (size_t i = 0; i < installed.count; i++)
        add_compiler(arena, inventory, (StrList){installed.items + i, 1, 1});
    if (entry.cxx.count || entry.c.count)
        add_compiler(arena, inventory, entry.cxx.count ? entry.cxx : entry.c);
}

static void search_all(Arena *arena, StrList roots, Inventory *inventory)
{
    const Platform *native = platform_of_this_machine();
    add_platform(arena, inventory, &(HostSearch){native, .roots = roots});
    for (const Platform *platform = PLATFORMS; platform->name; platform++)
        if (platform != native)
            add_platform(arena, inventory, &(HostSearch){platform, .roots = roots});

    CudaToolkits toolkits = cuda_search(arena, roots);
    for (size_t i = 0; i < toolkits.count; i++)
        VEC_PUSH(arena, &inventory->cuda, (CudaEntry){.toolkit = toolkits.items[i]});
    inventory->rocm = rocm_search(arena, roots);
    StrList programs = go_search(arena, roots, (StrList){0});
    for (size_t i = 0; i < programs.count; i++)
        VEC_PUSH(arena, &inventory->go, (GoInstallation){.program = programs.items[i]});
}

static void probe_all(Engine *engine, Arena *arena, StrList roots, Inventory *inventory)
{
    StrList host;
    Error error;
    HostSearch native = {platform_of_this_machine(), .roots = roots};
    bool has_host = host_tool_find(arena, HOST_CUDA_CXX, &native, &host, &error);
    for (size_t i = 0; i < inventory->cuda.count; i++) {
        CudaToolkit *toolkit = &inventory->cuda.items[i].toolkit;
        if (has_host)
            cuda_probe_add(engine, arena, toolkit, host.items[0]);
        else
            toolkit->problem = one_line(arena, &error);
    }
    for (size_t i = 0; i < inventory->rocm.count; i++)
        rocm_probe_add(engine, arena, &inventory->rocm.items[i]);
    for (size_t i = 0; i < inventory->compilers.count; i++)
        compiler_probe_add(engine, arena, &inventory->compilers.items[i]);
    for (size_t i = 0; i < inventory->go.count; i++)
        go_probe_add(engine, arena, &inventory->go.items[i]);
    engine_run(engine);
}

// Also adds its choice, unless there is no compiler to try.
static void add_cuda_platform(Arena *arena, StrList roots, CudaEntry *entry, CudaPlatform platform,
                              const char *target, CudaHostChoices *choices)
{
    CudaToolkit *toolkit = arena_copy(arena, &entry->toolkit, sizeof entry->toolkit);
    if (target && !cuda_aim(arena, toolkit, target))
        return;
    CudaHostChoice *choice = ARENA_NEW(arena, CudaHostChoice);
    *choice = (CudaHostChoice){toolkit, .search = {platform.platform, .roots = roots}};
    Error error;
    if (!host_tool_find(arena, HOST_CUDA_CXX, &choice->search, &choice->preferred, &error))
        platform.refusal = one_line(arena, &error);
    else
        VEC_PUSH(arena, choices, choice);
    VEC_PUSH(arena, &entry->platforms, platform);
}

static void add_cuda_platforms(Arena *arena, StrList roots, CudaEntry *entry,
                               CudaHostChoices *choices)
{
    add_cuda_platform(arena, roots, entry, (CudaPlatform){.platform = platform_of_this_machine()},
                      NULL, choices);
    for (const Platform *platform = PLATFORMS; platform->name; platform++)
        if (platform->cuda_target && platform_is_cross(platform))
            add_cuda_platform(arena, roots, entry, (CudaPlatform){.platform = platform},
                              platform->cuda_target, choices);
    add_cuda_platform(arena, roots, entry,
                      (CudaPlatform){platform_find("linux-arm64"), .jetpack = true},
                      CUDA_JETSON_TARGET, choices);
}

static void try_cuda(Engine *engine, Arena *arena, StrList roots, Inventory *inventory)
{
    CudaHostChoices choices = {0};
    for (size_t i = 0; i < inventory->cuda.count; i++)
        if (!inventory->cuda.items[i].toolkit.problem)
            add_cuda_platforms(arena, roots, &inventory->cuda.items[i], &choices);
    cuda_hosts_choose(engine, arena, choices);

    size_t next = 0;
    for (size_t i = 0; i < inventory->cuda.count; i++) {
        for (size_t j = 0; j < inventory->cuda.items[i].platforms.count; j++) {
            CudaPlatform *platform = &inventory->cuda.items[i].platforms.items[j];
            if (platform->refusal || next == choices.count)
                continue;
            const CudaHostChoice *choice = choices.items[next++];
            platform->host_compiler = choice->command.count ? choice->command.items[0] : NULL;
            platform->refusal = choice->refusal ? cuda_host_refusal(arena, choice) : NULL;
            platform->hint = choice->refusal ? choice->refusal->hint : NULL;
        }
    }
}

Inventory inventory_take(Arena *arena, const Settings *settings)
{
    Inventory inventory = {0};
    search_all(arena, settings->toolchain_roots, &inventory);
    Engine *engine = probe_engine_new(arena, settings, settings->journal);
    probe_all(engine, arena, settings->toolchain_roots, &inventory);
    if (!process_stop_signal())
        try_cuda(engine, arena, settings->toolchain_roots, &inventory);
    engine_free(engine);
    return inventory;
}
