// Where an nvcc can be: system folders, conda environments and pip's site-packages.
#include "base/compiler_name.h"
#include "base/path.h"
#include "os/env.h"
#include "os/folder.h"
#include "toolchain/cuda.h"
#include "toolchain/programs.h"

typedef struct Search {
    Arena *arena;
    const char *origin;
    CudaToolkits found;
} Search;

static void add_program(Search *search, const char *path)
{
    if (!program_is_tool(search->arena, path))
        return;
    // Started through a link, nvcc would look for its profile beside the link.
    const char *real = file_real_path(search->arena, path);
    if (!real)
        return;
    // A wrapper with another name may go by the name that it was started under.
    const char *nvcc = compiler_name(real) == NAMED_NVCC ? real : path;
    for (size_t i = 0; i < search->found.count; i++)
        if (str_equal(search->found.items[i].nvcc, nvcc))
            return;
    VEC_PUSH(search->arena, &search->found, (CudaToolkit){.nvcc = nvcc, .origin = search->origin});
}

static void add_from_path(Search *search, const char *name)
{
    StrList programs = program_candidates(search->arena, name, env_get("PATH"));
    for (size_t i = 0; i < programs.count; i++)
        add_program(search, programs.items[i]);
}

// Visits the entries of `folder` whose names start with `prefix`.
static void visit_entries(Search *search, const char *folder, const char *prefix,
                          void (*visit)(Search *, const char *))
{
    FolderEntries entries = {0};
    if (!folder_list(search->arena, folder, &entries, NULL))
        return;
    for (size_t i = 0; i < entries.count; i++)
        if (str_starts(entries.items[i].name, prefix))
            visit(search, path_join(search->arena, folder, entries.items[i].name));
}

static void add_toolkit(Search *search, const char *folder)
{
    add_program(search, path_join(search->arena, folder, "bin/nvcc"));
}

static void add_site_packages(Search *search, const char *folder)
{
    visit_entries(search, path_join(search->arena, folder, "nvidia"), "cu", add_toolkit);
}

static void add_python(Search *search, const char *folder)
{
    add_site_packages(search, path_join(search->arena, folder, "site-packages"));
}

// A root is a toolkit, a conda or Python environment, or a folder that pip installed into.
static void add_root(Search *search, const char *root)
{
    add_toolkit(search, root);
    add_site_packages(search, root);
    visit_entries(search, path_join(search->arena, root, "lib"), "python", add_python);
}

static void add_variable(Search *search, const char *name, void (*add)(Search *, const char *))
{
    const char *value = env_get(name);
    search->origin = name;
    if (value)
        add(search, value);
}

static void add_system_folder(Search *search, const char *folder)
{
    search->origin = folder;
    visit_entries(search, folder, "cuda", add_toolkit);
}

CudaToolkits cuda_search(Arena *arena, StrList roots)
{
    Search search = {.arena = arena, .origin = "ARCHWAY_TOOLCHAINS"};
    for (size_t i = 0; i < roots.count; i++) {
        add_root(&search, roots.items[i]);
        visit_entries(&search, roots.items[i], "cuda", add_toolkit);
    }
    search.origin = "PATH";
    add_from_path(&search, "nvcc");
    add_variable(&search, "CUDA_HOME", add_toolkit);
    add_variable(&search, "CUDA_PATH", add_toolkit);
    add_variable(&search, "CUDAToolkit_ROOT", add_toolkit);
    add_variable(&search, "CUDACXX", add_from_path);
    add_variable(&search, "CONDA_PREFIX", add_root);
    add_variable(&search, "VIRTUAL_ENV", add_root);
    add_system_folder(&search, "/usr/local");
    add_system_folder(&search, "/opt");
    return search.found;
}
