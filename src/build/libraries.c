// The `link:` entries that reach a link, with the toolkit's libraries named by their full paths.
#include "base/path.h"
#include "build/rocm.h"
#include "build/target.h"

static bool refuse_missing(const TargetContext *context, Position at, const char *name,
                           Error *error)
{
    const CudaToolkit *toolkit = context->variant->toolkit;
    manifest_error(error, at, "%s: CUDA %s (%s) has no library \"%s\"",
                   context->variant->variant->name, toolkit->release, toolkit->nvcc, name);
    return error_hint(error, "install it there, or give its file's path under link:");
}

static void add_toolkit_library(Arena *arena, Libraries *libraries, CudaLibrary library)
{
    strlist_push(arena, &libraries->host, library.path);
    if (library.kind == CUDA_LIBRARY_SHARED)
        strlist_push_unique(arena, &libraries->run_folders, path_folder(arena, library.path));
    if (library.kind == CUDA_LIBRARY_STATIC) {
        strlist_push_unique(arena, &libraries->device, library.path);
        libraries->has_cxx_archive = true;
    }
}

static CudaLibrary find_in_toolkit(const TargetContext *context, const char *name)
{
    const CudaToolkit *toolkit = context->variant->toolkit;
    if (!toolkit || manifest_link_is_file(name))
        return (CudaLibrary){CUDA_LIBRARY_FOREIGN, NULL};
    return cuda_find_library(context->arena, toolkit, name);
}

static bool add_file(const TargetContext *context, Word entry, Libraries *libraries, Error *error)
{
    if (!file_is_regular(entry.text)) {
        manifest_error(error, entry.at, "%s: there is no file \"%s\"", context->target->name,
                       entry.text);
        return error_hint(error, "paths start from the folder of " MANIFEST_NAME
                                 "; for -lNAME, write just NAME");
    }
    const char *path = target_safe_path(context->arena, entry.text);
    strlist_push(context->arena, &libraries->host, path);
    if (str_ends(path, ".a") || str_ends(path, ".o"))
        strlist_push_unique(context->arena, &libraries->device, path);
    return true;
}

static bool add_entry(const TargetContext *context, Word entry, Libraries *libraries, Error *error)
{
    Arena *arena = context->arena;
    if (manifest_link_is_file(entry.text))
        return add_file(context, entry, libraries, error);
    if (context->variant->rocm && rocm_is_own_library(entry.text))
        return rocm_add_library(context, entry, libraries, error);

    CudaLibrary library = find_in_toolkit(context, entry.text);
    if (library.kind == CUDA_LIBRARY_MISSING)
        return refuse_missing(context, entry.at, entry.text, error);
    if (library.kind == CUDA_LIBRARY_FOREIGN)
        strlist_push(arena, &libraries->host, str_concat(arena, "-l", entry.text));
    else
        add_toolkit_library(arena, libraries, library);
    return true;
}

// Two CUDA run times in a process are one too many.
static void add_inherited(const TargetContext *context, Libraries *libraries)
{
    Arena *arena = context->arena;
    for (size_t i = 0; i < context->target->libraries.count; i++) {
        const Target *needed =
            context->variant->targets[context->target->libraries.items[i]].target;
        for (size_t j = 0; j < needed->link.count; j++) {
            const char *name = needed->link.items[j].text;
            CudaLibrary library = find_in_toolkit(context, name);
            bool inherited = library.kind == CUDA_LIBRARY_SHARED && str_equal(name, "cudart");
            if (inherited && !strlist_has(libraries->host, library.path))
                add_toolkit_library(arena, libraries, library);
        }
    }
}

static bool has_runtime(const Libraries *libraries)
{
    for (size_t i = 0; i < libraries->host.count; i++)
        if (str_starts(path_name(libraries->host.items[i]), "libcudart"))
            return true;
    return false;
}

// Both are archives, so a target that calls nothing of CUDA gets nothing from them.
static bool add_runtime(const TargetContext *context, TargetPlans parts, Libraries *libraries,
                        Error *error)
{
    bool has_device_code = false, relocatable = false;
    for (size_t i = 0; i < parts.count; i++) {
        bool compiles_cuda = parts.items[i]->compilers[LANGUAGE_CUDA].count > 0;
        has_device_code |= compiles_cuda;
        relocatable |= compiles_cuda && parts.items[i]->target->relocatable;
    }
    const char *names[] = {relocatable ? "cudadevrt" : NULL,
                           has_runtime(libraries) ? NULL : "cudart_static"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i])
            continue;
        CudaLibrary library = find_in_toolkit(context, names[i]);
        if (library.path) {
            strlist_push(context->arena, &libraries->host, library.path);
            libraries->has_cxx_archive = true;
        } else if (has_device_code) {
            return refuse_missing(context, context->target->at, names[i], error);
        }
    }
    return true;
}

bool target_find_libraries(const TargetContext *context, Libraries *libraries, Error *error)
{
    *libraries = (Libraries){0};
    TargetPlans parts = target_with_archives(context);
    for (size_t i = 0; i < parts.count; i++) {
        Words entries = parts.items[i]->target->link;
        for (size_t j = 0; j < entries.count; j++)
            if (!add_entry(context, entries.items[j], libraries, error))
                return false;
    }
    if (context->variant->rocm)
        return rocm_add_runtime(context, parts, libraries, error);
    if (!context->variant->toolkit)
        return true;
    add_inherited(context, libraries);
    return add_runtime(context, parts, libraries, error);
}
