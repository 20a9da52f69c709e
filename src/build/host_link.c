// The command that links a program or a shared library.
#include "base/path.h"
#include "build/driver_alias.h"
#include "build/platform.h"
#include "build/rocm.h"
#include "build/target.h"
#include "build/windows.h"

// Compile flags that only work if the link has them too.
static const char *const PAIRED_PREFIXES[] = {"-fopenmp",
                                              "-fsanitize=",
                                              "-fno-sanitize=",
                                              "-flto",
                                              "-fprofile-generate",
                                              "-fprofile-arcs",
                                              "-fprofile-instr-generate",
                                              "-stdlib=",
                                              "--sysroot=",
                                              "--target=",
                                              NULL};
static const char *const PAIRED_FLAGS[] = {"-pthread", "--coverage", "-pg", "-m32", NULL};

static void add_paired(Arena *arena, StrList *flags, StrList compile_flags)
{
    for (size_t i = 0; i < compile_flags.count; i++) {
        const char *flag = compile_flags.items[i];
        if (str_starts_any(flag, PAIRED_PREFIXES) || str_among(flag, PAIRED_FLAGS))
            strlist_push_unique(arena, flags, flag);
    }
}

static StrList paired_flags(Arena *arena, TargetPlans parts)
{
    StrList flags = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const TargetPlan *part = parts.items[i];
        add_paired(arena, &flags, part->compilers[LANGUAGE_C]);
        add_paired(arena, &flags, part->compilers[LANGUAGE_CXX]);
        if (part->compilers[LANGUAGE_CUDA].count)
            add_paired(arena, &flags, part->target->cuda_host_flags);
    }
    return flags;
}

static bool needs_cxx_runtime(TargetPlans parts)
{
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->compilers[LANGUAGE_CXX].count ||
            parts.items[i]->compilers[LANGUAGE_CUDA].count)
            return true;
    return false;
}

// Paths from the file's own folder, so that dist/ can be moved. The older DT_RPATH is searched
// before LD_LIBRARY_PATH, which keeps a stray library of the same name out.
static StrList run_path_flags(const TargetContext *context, const Libraries *libraries)
{
    Arena *arena = context->arena;
    const char *own_folder = path_folder(arena, context->target->output);
    StrList folders = {0}, flags = {0};
    strlist_push(arena, &folders, "$ORIGIN");
    for (size_t i = 0; i < context->target->libraries.count; i++) {
        const TargetPlan *needed = &context->variant->targets[context->target->libraries.items[i]];
        for (size_t j = 0; j < needed->libraries.count; j++) {
            const char *path = path_folder(arena, needed->libraries.items[j].output);
            if (needed->target->kind != TARGET_STATIC && !str_equal(path, own_folder))
                strlist_push_unique(
                    arena, &folders,
                    str_concat(arena, "$ORIGIN/", path_relative(arena, own_folder, path)));
        }
    }
    strlist_extend(arena, &folders, libraries->run_folders);
    STRLIST_ADD(arena, &flags, "-Wl,--disable-new-dtags", "-Xlinker",
                str_concat(arena, "-rpath=", strlist_join(arena, folders, ":")));
    return flags;
}

static void add_needed_targets(const TargetContext *context, LinkRequest *link)
{
    for (size_t i = 0; i < context->target->libraries.count; i++) {
        size_t index = context->target->libraries.items[i];
        const TargetPlan *needed = &context->variant->targets[index];
        for (size_t j = 0; j < needed->libraries.count; j++) {
            const char *file = needed->libraries.items[j].file;
            if (!needed->nested) {
                target_link_input(context->arena, link, file);
                continue;
            }
            // It may have no soname, and then the linker would record its path.
            STRLIST_ADD(context->arena, &link->arguments, "-L", path_folder(context->arena, file),
                        str_concat(context->arena, "-l:", path_name(file)));
            strlist_push(context->arena, &link->inputs, file);
        }
        VEC_PUSH(context->arena, &context->own->link_needs, index);
    }
}

static void add_toolkit_support(const TargetContext *context, const Libraries *libraries, bool cxx,
                                StrList *arguments)
{
    Arena *arena = context->arena;
    const CudaToolkit *toolkit = context->variant->toolkit;
    // For what the toolkit's libraries need in turn, and for -l under link_flags:.
    for (size_t i = 0; toolkit && i < toolkit->library_folders.count; i++)
        STRLIST_ADD(arena, arguments, "-L", toolkit->library_folders.items[i], "-Xlinker",
                    str_concat(arena, "-rpath-link=", toolkit->library_folders.items[i]));
    const char *alias = driver_alias_folder(arena, toolkit);
    if (alias)
        STRLIST_ADD(arena, arguments, "-L", alias, "-Xlinker",
                    str_concat(arena, "-rpath-link=", alias));
    if (!libraries->has_cxx_archive)
        return;
    STRLIST_ADD(arena, arguments, "-Wl,--push-state,--as-needed", "-lrt", "-lpthread", "-ldl");
    if (!cxx)
        strlist_push(arena, arguments, "-lstdc++");
    strlist_push(arena, arguments, "-Wl,--pop-state");
}

bool target_plan_link(const TargetContext *context, StrList kind_flags, Error *error)
{
    Arena *arena = context->arena;
    TargetPlan *own = context->own;
    Libraries libraries;
    if (!target_find_libraries(context, &libraries, error) ||
        !target_plan_device_link(context, &libraries, error))
        return false;

    TargetPlans parts = target_with_archives(context);
    bool cxx = needs_cxx_runtime(parts);
    LinkRequest *link = &own->link;
    *link = target_link_request(context, LINK_HOST, own->file);
    if (!target_tool(context, cxx ? HOST_CXX : HOST_CC, &link->tool, error))
        return error_prefix(error, "%s", context->variant->variant->name);

    strlist_extend(arena, &link->arguments, kind_flags);
    strlist_extend(arena, &link->arguments, paired_flags(arena, parts));
    bool windows = context->variant->platform->windows;
    strlist_extend(arena, &link->arguments,
                   windows ? windows_link_flags(context) : run_path_flags(context, &libraries));
    for (size_t i = 0; i < own->compiles.count; i++)
        if (!rocm_object_is_joined(context, &own->compiles.items[i]))
            target_link_input(arena, link, own->compiles.items[i].object);
    if (own->device_link)
        target_link_input(arena, link, own->device_link->output);
    for (size_t i = 0; i < parts.count; i++)
        strlist_extend(arena, &link->arguments, parts.items[i]->target->link_flags);
    add_needed_targets(context, link);
    strlist_extend(arena, &link->arguments,
                   windows ? windows_libraries(context, libraries.host) : libraries.host);
    add_toolkit_support(context, &libraries, cxx, &link->arguments);
    return target_remove_flags(context, &link->tool, error) &&
           target_remove_link_flags(context, &link->arguments, error);
}
