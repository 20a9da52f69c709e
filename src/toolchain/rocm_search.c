// Where ROCm can be: AMD's /opt/rocm, a distribution's /usr, a conda environment, or in pieces.
#include "base/path.h"
#include "os/env.h"
#include "os/folder.h"
#include "toolchain/programs.h"
#include "toolchain/rocm.h"

#include <stdlib.h>

static const char *const OWN_CLANGS[] = {"llvm/bin/clang++", "lib/llvm/bin/clang++",
                                         "bin/amdclang++", NULL};
static const char *const BITCODE_FOLDERS[] = {"amdgcn/bitcode",
                                              "lib/amdgcn/bitcode",
                                              "lib64/amdgcn/bitcode",
                                              "lib/x86_64-linux-gnu/amdgcn/bitcode",
                                              "lib/aarch64-linux-gnu/amdgcn/bitcode",
                                              "lib/llvm/amdgcn/bitcode",
                                              ".",
                                              NULL};

// A folder with some part of ROCm.
typedef struct Place {
    const char *folder, *origin;
    bool has_headers;
    const char *hipcc, *clang, *bitcode; // its own, or NULL
} Place;

typedef struct Search {
    Arena *arena;
    const char *origin;
    VEC(Place) places;
    RocmToolkits found;
} Search;

static const char *program_in(Arena *arena, const char *folder, const char *name)
{
    const char *path = path_join(arena, folder, name);
    return program_is_tool(arena, path) ? path : NULL;
}

static const char *bitcode_in(Arena *arena, const char *folder)
{
    for (const char *const *name = BITCODE_FOLDERS; *name; name++)
        if (file_is_regular(str_format(arena, "%s/%s/ocml.bc", folder, *name)))
            return path_normalise(arena, path_join(arena, folder, *name));
    return NULL;
}

static void add_place(Search *search, const char *path)
{
    Arena *arena = search->arena;
    Place place = {file_real_path(arena, path), .origin = search->origin};
    for (size_t i = 0; place.folder && i < search->places.count; i++)
        if (str_equal(search->places.items[i].folder, place.folder))
            return;
    if (!place.folder)
        return;
    place.has_headers =
        file_is_regular(path_join(arena, place.folder, "include/hip/hip_runtime.h"));
    place.hipcc = program_in(arena, place.folder, "bin/hipcc");
    for (const char *const *name = OWN_CLANGS; *name && !place.clang; name++)
        place.clang = program_in(arena, place.folder, *name);
    place.bitcode = bitcode_in(arena, place.folder);
    if (place.has_headers || place.hipcc || place.bitcode)
        VEC_PUSH(arena, &search->places, place);
}

static void add_entries(Search *search, const char *folder, const char *prefix,
                        void (*add)(Search *, const char *))
{
    FolderEntries entries = {0};
    folder_list(search->arena, folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++)
        if (str_starts(entries.items[i].name, prefix))
            add(search, path_join(search->arena, folder, entries.items[i].name));
}

// Newer packages put each release in a folder such as /opt/rocm/core-7.11.
static void add_installation(Search *search, const char *folder)
{
    add_place(search, folder);
    add_entries(search, folder, "core", add_place);
}

static void add_variable(Search *search, const char *name)
{
    search->origin = name;
    if (env_get(name))
        add_installation(search, env_get(name));
}

static void find_places(Search *search, StrList roots)
{
    Arena *arena = search->arena;
    search->origin = "ARCHWAY_TOOLCHAINS";
    for (size_t i = 0; i < roots.count; i++) {
        add_installation(search, roots.items[i]);
        add_entries(search, roots.items[i], "rocm", add_installation);
    }
    add_variable(search, "ROCM_PATH");
    add_variable(search, "HIP_PATH");
    add_variable(search, "HIP_DEVICE_LIB_PATH");
    search->origin = "PATH";
    StrList programs = program_candidates(arena, "hipcc", env_get("PATH"));
    for (size_t i = 0; i < programs.count; i++) {
        const char *real = file_real_path(arena, programs.items[i]);
        if (real)
            add_place(search, path_folder(arena, path_folder(arena, real)));
    }
    add_variable(search, "CONDA_PREFIX");
    search->origin = "/opt";
    add_entries(search, "/opt", "rocm", add_installation);
    search->origin = "/usr";
    add_place(search, "/usr");
}

// HIPCXX is CMake's name for it. Otherwise the highest clang++-N on PATH, or clang++.
static const char *loose_clang(Arena *arena)
{
    const char *search_path = env_get("PATH");
    if (env_get("HIPCXX"))
        return program_find(arena, env_get("HIPCXX"), search_path);
    StrList folders = str_split(arena, search_path ? search_path : "", ":");
    const char *best = "clang++";
    long highest = 0;
    for (size_t f = 0; f < folders.count; f++) {
        FolderEntries entries = {0};
        folder_list(arena, folders.items[f], &entries, NULL);
        for (size_t i = 0; i < entries.count; i++) {
            const char *number = str_after(entries.items[i].name, "clang++-");
            long major = number ? strtol(number, NULL, 10) : 0;
            best = major > highest ? entries.items[i].name : best;
            highest = major > highest ? major : highest;
        }
    }
    return program_find(arena, best, search_path);
}

// What the place lacks comes from the first that has it.
static RocmToolkit assemble(const Search *search, const Place *place)
{
    Arena *arena = search->arena;
    RocmToolkit toolkit = {place->clang, place->origin, place->folder, .bitcode = place->bitcode};
    toolkit.root = place->has_headers ? place->folder : NULL;
    for (size_t i = 0; i < search->places.count; i++) {
        const Place *other = &search->places.items[i];
        if (!toolkit.root && other->has_headers)
            toolkit.root = other->folder;
        if (!toolkit.bitcode && !place->clang) // AMD's clang finds its own
            toolkit.bitcode = other->bitcode;
    }
    if (!toolkit.compiler)
        toolkit.compiler = program_in(arena, place->folder, "bin/clang++");
    if (!place->clang && (!toolkit.compiler || str_equal(place->folder, "/usr")))
        toolkit.compiler = loose_clang(arena);
    return toolkit;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? str_equal(a, b) : a == b;
}

static void add_toolkit(Search *search, RocmToolkit toolkit)
{
    if (!toolkit.compiler)
        return;
    for (size_t i = 0; i < search->found.count; i++) {
        const RocmToolkit *other = &search->found.items[i];
        if (str_equal(other->compiler, toolkit.compiler) && same_text(other->root, toolkit.root) &&
            same_text(other->bitcode, toolkit.bitcode))
            return;
    }
    if (!toolkit.root)
        toolkit.problem = "HIP's headers (include/hip/hip_runtime.h) aren't installed";
    VEC_PUSH(search->arena, &search->found, toolkit);
}

RocmToolkits rocm_search(Arena *arena, StrList roots)
{
    Search search = {.arena = arena};
    find_places(&search, roots);
    for (size_t i = 0; i < search.places.count; i++) {
        const Place *place = &search.places.items[i];
        RocmToolkit hipcc = {place->hipcc, place->origin, place->folder,
                             place->has_headers ? place->folder : NULL, .is_hipcc = true};
        add_toolkit(&search, place->hipcc ? hipcc : assemble(&search, place));
    }
    return search.found;
}
