// The command that joins a program's or shared library's relocatable device code.
#include "base/path.h"
#include "build/platform.h"
#include "build/rocm.h"
#include "build/target.h"

// Compile flags that the device link must have too.
static const char *const PAIRED_FLAGS[] = {"-G",
                                           "--device-debug",
                                           "-lineinfo",
                                           "--generate-line-info",
                                           "-allow-unsupported-compiler",
                                           "--allow-unsupported-compiler",
                                           "-Wno-deprecated-gpu-targets",
                                           "--Wno-deprecated-gpu-targets",
                                           NULL};

static bool has_relocatable_code(const TargetPlan *plan)
{
    return plan->target->relocatable && plan->compilers[LANGUAGE_CUDA].count;
}

// The target and the static libraries that it takes in itself. One that is only reached through
// a shared library had its device link there, and device code can't call across.
static TargetPlans relocatable_parts(const TargetContext *context)
{
    const TargetPlan *plans = context->variant->targets;
    size_t own_index = (size_t)(context->own - plans);
    bool *reached = ARENA_ARRAY(context->arena, bool, own_index + 1);
    reached[own_index] = true;

    TargetPlans parts = {0};
    for (size_t i = own_index + 1; i-- > 0;) {
        const Target *target = plans[i].target;
        if (!reached[i] || (i != own_index && target->kind != TARGET_STATIC))
            continue;
        for (size_t j = 0; j < target->needs.count; j++)
            reached[target->needs.items[j]] = true;
        if (has_relocatable_code(&plans[i]))
            VEC_PUSH(context->arena, &parts, &plans[i]);
    }
    return parts;
}

static void add_flags(const TargetContext *context, TargetPlans parts, StrList *arguments)
{
    Arena *arena = context->arena;
    STRLIST_ADD(arena, arguments, "-dlink", "-Xcompiler", "-fPIC");
    strlist_extend(arena, arguments, arch_list_link_flags(arena, &context->variant->archs));
    if (arch_list_has_lto(&context->variant->archs))
        strlist_push_unique(arena, arguments, "-dlto");
    for (size_t i = 0; i < parts.count; i++) {
        StrList flags = parts.items[i]->target->compile[LANGUAGE_CUDA].flags;
        for (size_t j = 0; j < flags.count; j++)
            if (str_among(flags.items[j], PAIRED_FLAGS))
                strlist_push_unique(arena, arguments, flags.items[j]);
    }
    // Usually these come from the variant, so that every part has the same ones.
    StrList own_flags = context->target->cuda_link_flags;
    strlist_extend(arena, arguments,
                   own_flags.count ? own_flags : parts.items[0]->target->cuda_link_flags);
}

static void add_inputs(const TargetContext *context, const TargetPlan *part, LinkRequest *link)
{
    if (part != context->own) {
        target_link_input(context->arena, link, part->file);
        return;
    }
    for (size_t i = 0; i < part->compiles.count; i++)
        if (part->compiles.items[i].source.language == LANGUAGE_CUDA)
            target_link_input(context->arena, link, part->compiles.items[i].object);
}

bool target_plan_device_link(const TargetContext *context, const Libraries *libraries, Error *error)
{
    Arena *arena = context->arena;
    const CudaToolkit *toolkit = context->variant->toolkit;
    TargetPlans parts = relocatable_parts(context);
    if (parts.count && context->variant->rocm)
        rocm_plan_device_link(context, parts);
    if (!parts.count || context->variant->rocm)
        return true;

    LinkRequest *link = ARENA_NEW(arena, LinkRequest);
    *link = target_link_request(context, LINK_DEVICE,
                                path_join(arena, context->own->folder, "device_link.o"));
    link->toolkit = toolkit;
    if (!target_nvcc(context, &link->tool, &link->host_compiler, error))
        return false;
    add_flags(context, parts, &link->arguments);
    for (size_t i = 0; i < parts.count; i++)
        add_inputs(context, parts.items[i], link);
    strlist_extend(arena, &link->arguments, libraries->device);
    // In pip's layout nvcc wouldn't find the device run time by itself.
    for (size_t i = 0; i < toolkit->library_folders.count; i++)
        strlist_push(arena, &link->arguments,
                     str_concat(arena, "-L", toolkit->library_folders.items[i]));
    context->own->device_link = link;
    return target_remove_flags(context, &link->tool, error) &&
           target_remove_link_flags(context, &link->arguments, error);
}
