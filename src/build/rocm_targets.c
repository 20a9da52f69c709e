// The compiles, libraries and device link of a target in a ROCm variant.
#include "base/path.h"
#include "build/rocm.h"

#include <string.h>

#define CODE_OBJECT_OPTION "-mcode-object-version="

// Compile flags that the device link must have too, as it is what makes the machine code.
static const char *const PAIRED_PREFIXES[] = {
    "-O",          "-g", CODE_OBJECT_OPTION, "--offload-compress", "-mwavefrontsize64", "-mcumode",
    "-mno-cumode", NULL};

// hipcc hands a shell the arguments that it takes for archives, unquoted, and mangles some others.
static bool check_for_hipcc(const TargetContext *context, const char *word, Error *error)
{
    if (!context->variant->rocm->is_hipcc || !(str_ends(word, ".a") || str_ends(word, ".lo") ||
                                               strstr(word, "--genco") || strchr(word, '\n')))
        return true;
    manifest_error(error, context->target->at, "%s: hipcc can't pass on the argument \"%s\"",
                   context->target->name, word);
    return error_hint(error, "put the value in a header, or build with clang");
}

bool rocm_plan_compiler(const TargetContext *context, StrList defaults, StrList *command,
                        Error *error)
{
    Arena *arena = context->arena;
    const Target *target = context->target;
    const CompileSettings *settings = &target->compile[LANGUAGE_CUDA];
    AmdTargets targets = context->variant->amd_archs;
    *command = rocm_compile_command(arena, context->variant->rocm);
    strlist_extend(arena, command, amd_list_flags(arena, targets));
    if (amd_list_has_generic(targets))
        strlist_push(arena, command, CODE_OBJECT_OPTION "6");
    if (target->relocatable)
        strlist_push(arena, command, "-fgpu-rdc");
    strlist_extend(arena, command, defaults);
    strlist_extend(arena, command, target->cuda_host_flags);
    target_add_settings(arena, settings, command);
    for (size_t i = 0; i < command->count; i++)
        if (!check_for_hipcc(context, command->items[i], error))
            return false;
    STRLIST_ADD(arena, command, "-x", "hip");
    return true;
}

// hipcc puts the output's path in double quotes for its shell.
bool rocm_check_source(const TargetContext *context, const Compile *compile, Error *error)
{
    const char *character = strpbrk(compile->object, "$`\"\\\n");
    if (!character || !context->variant->rocm->is_hipcc)
        return check_for_hipcc(context, compile->source.path, error);
    manifest_error(error, context->target->at,
                   "%s: hipcc can't compile %s, because of the %c in its path",
                   context->target->name, compile->source.path, *character);
    return error_hint(error, "rename it");
}

void rocm_add_host_flags(const TargetContext *context, StrList *command)
{
    const RocmToolkit *toolkit = context->variant->rocm;
    strlist_push(context->arena, command, "-D__HIP_PLATFORM_AMD__");
    if (!str_equal(toolkit->include_folder, "/usr/include"))
        STRLIST_ADD(context->arena, command, "-isystem", toolkit->include_folder);
}

StrList rocm_compile_environment(Arena *arena, const VariantPlan *variant, const Target *target)
{
    StrList changes = rocm_environment(arena, variant->rocm);
    strlist_extend(arena, &changes, target->environment);
    return changes;
}

static void add_found(const TargetContext *context, const char *path, Libraries *libraries)
{
    const RocmToolkit *toolkit = context->variant->rocm;
    strlist_push(context->arena, &libraries->host, path);
    libraries->has_cxx_archive |= str_ends(path, ".a");
    if (!str_equal(toolkit->root, "/usr"))
        strlist_push_unique(context->arena, &libraries->run_folders, toolkit->library_folder);
}

bool rocm_add_library(const TargetContext *context, Word entry, Libraries *libraries, Error *error)
{
    const RocmToolkit *toolkit = context->variant->rocm;
    const char *path = rocm_find_library(context->arena, toolkit, entry.text);
    if (path) {
        add_found(context, path, libraries);
        return true;
    }
    manifest_error(error, entry.at, "%s: %s has no library \"%s\"", context->variant->variant->name,
                   toolkit->support.name, entry.text);
    return error_hint(error, "install it there, or give its file's path under link:");
}

// A target that calls nothing of HIP gets nothing from it.
bool rocm_add_runtime(const TargetContext *context, TargetPlans parts, Libraries *libraries,
                      Error *error)
{
    bool has_device_code = false;
    for (size_t i = 0; i < parts.count; i++)
        has_device_code |= parts.items[i]->compilers[LANGUAGE_CUDA].count > 0;
    const char *folder = context->variant->rocm->library_folder;
    if (!has_device_code && !folder)
        return true;
    strlist_push(context->arena, &libraries->host, "-Wl,--push-state,--as-needed");
    if (!rocm_add_library(context, (Word){"amdhip64", context->target->at}, libraries, error))
        return false;
    strlist_push(context->arena, &libraries->host, "-Wl,--pop-state");
    // For -l under link_flags:.
    if (!str_equal(context->variant->rocm->root, "/usr"))
        STRLIST_ADD(context->arena, &libraries->host, "-L", folder);
    return true;
}

// clang can't link device code alone into an object. So this is a partial link of the whole HIP
// objects, and the host compiler still makes the program.
void rocm_plan_device_link(const TargetContext *context, TargetPlans parts)
{
    Arena *arena = context->arena;
    LinkRequest *link = context->own->device_link = ARENA_NEW(arena, LinkRequest);
    *link = target_link_request(context, LINK_HOST,
                                path_join(arena, context->own->folder, "device_link.o"));
    link->tool = rocm_clang_command(arena, context->variant->rocm);
    STRLIST_ADD(arena, &link->arguments, "-fgpu-rdc", "--hip-link", "-r", "-nostdlib", "-no-hip-rt",
                "-Qunused-arguments");
    strlist_extend(arena, &link->arguments, amd_list_flags(arena, context->variant->amd_archs));
    StrList compile_flags = parts.items[0]->compilers[LANGUAGE_CUDA];
    for (size_t i = 0; i < compile_flags.count; i++)
        if (str_starts_any(compile_flags.items[i], PAIRED_PREFIXES))
            strlist_push(arena, &link->arguments, compile_flags.items[i]);
    StrList own_flags = context->target->cuda_link_flags;
    strlist_extend(arena, &link->arguments,
                   own_flags.count ? own_flags : parts.items[0]->target->cuda_link_flags);
    for (size_t p = 0; p < parts.count; p++)
        for (size_t i = 0; i < parts.items[p]->compiles.count; i++)
            if (parts.items[p]->compiles.items[i].source.language == LANGUAGE_CUDA)
                target_link_input(arena, link, parts.items[p]->compiles.items[i].object);
}

bool rocm_object_is_joined(const TargetContext *context, const Compile *compile)
{
    return context->variant->rocm && context->target->relocatable &&
           compile->source.language == LANGUAGE_CUDA;
}
