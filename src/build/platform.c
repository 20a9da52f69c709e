#include "build/platform.h"

#include "base/interception.h"
#include "base/path.h"
#include "build/driver_alias.h"
#include "format/flag_filter.h"
#include "format/quoting.h"

bool target_tool(const TargetContext *context, HostTool tool, StrList *command, Error *error)
{
    const VariantPlan *variant = context->variant;
    if (tool == HOST_CUDA_CXX && variant->cuda_hosts) {
        StrList chosen = variant->cuda_hosts[context->own - variant->targets];
        *command = (StrList){0};
        strlist_extend(context->arena, command, chosen);
        if (chosen.count)
            return true;
    }
    return plan_tool(context->plan, variant, tool, context->target->environment, command, error);
}

StrList target_nvcc_platform_flags(const TargetContext *context)
{
    const CudaToolkit *toolkit = context->variant->toolkit;
    StrList flags = {0};
    if (toolkit && toolkit->target)
        STRLIST_ADD(context->arena, &flags, "-target-dir", toolkit->target);
    return flags;
}

StrList target_driver_link_flags(const TargetContext *context)
{
    Arena *arena = context->arena;
    const char *alias = driver_alias_folder(arena, context->variant->toolkit);
    StrList flags = {0};
    if (!alias)
        return flags;
    alias = path_join(arena, context->plan->root, alias);
    STRLIST_ADD(arena, &flags, str_concat(arena, "-L", alias), "-Xlinker",
                str_concat(arena, "-rpath-link=", alias));
    return flags;
}

static void set(Arena *arena, StrList *environment, const char *name, const char *value)
{
    strlist_push(arena, environment, str_format(arena, "%s=%s", name, value));
}

StrList target_tool_environment(const TargetContext *context)
{
    static const char *const NAMES[HOST_TOOL_COUNT] = {
        [HOST_CC] = "CC", [HOST_CXX] = "CXX", [HOST_AR] = "AR", [HOST_CUDA_CXX] = "CUDAHOSTCXX"};
    Arena *arena = context->arena;
    const Platform *platform = context->variant->platform;
    StrList environment = {0};
    for (HostTool tool = 0; tool < HOST_TOOL_COUNT; tool++) {
        StrList command;
        if (tool == HOST_CUDA_CXX && !context->variant->toolkit)
            continue;
        if (!target_tool(context, tool, &command, NULL)) {
            // Left to itself, a cross build would take this machine's compiler.
            if (platform_is_cross(platform))
                set(arena, &environment, NAMES[tool],
                    str_concat(arena, platform->triples[0], tool == HOST_AR ? "-ar" : "-g++"));
            continue;
        }
        // nvcc takes a path, not a command.
        set(arena, &environment, NAMES[tool],
            tool == HOST_CUDA_CXX ? command.items[0] : quote_command(arena, command));
    }
    set(arena, &environment, "GOOS", platform->go_os);
    set(arena, &environment, "GOARCH", platform->go_arch);
    if (context->target->remove_flags.count)
        set(arena, &environment, REMOVE_FLAGS_VARIABLE,
            quote_command(arena, context->target->remove_flags));
    return environment;
}

StrList target_cmake_platform_options(const TargetContext *context)
{
    Arena *arena = context->arena;
    const VariantPlan *variant = context->variant;
    StrList options = {0};
    if (platform_is_cross(variant->platform))
        STRLIST_ADD(
            arena, &options,
            str_concat(arena, "-DCMAKE_SYSTEM_NAME=", variant->platform->cmake_system),
            str_concat(arena, "-DCMAKE_SYSTEM_PROCESSOR=", variant->platform->cmake_processor));
    if (variant->sysroot)
        strlist_push(arena, &options, str_concat(arena, "-DCMAKE_SYSROOT=", variant->sysroot));
    return options;
}

bool target_remove_flags(const TargetContext *context, StrList *command, Error *error)
{
    FlagFilter filter = {context->target->remove_flags, context->plan->settings->cache};
    return flag_filter_command(context->arena, &filter, command, error);
}

bool target_remove_link_flags(const TargetContext *context, StrList *arguments, Error *error)
{
    FlagFilter filter = {context->target->remove_flags, context->plan->settings->cache};
    return flag_filter_arguments(context->arena, &filter, arguments, error);
}
