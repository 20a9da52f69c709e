#include "build/target.h"

LinkRequest target_link_request(const TargetContext *context, LinkKind kind, const char *output)
{
    return (LinkRequest){
        .kind = kind,
        .output = output,
        .environment = context->target->environment,
        .roots = &context->plan->roots,
        .variant = context->variant->variant->name,
    };
}

void target_link_input(Arena *arena, LinkRequest *request, const char *path)
{
    strlist_push(arena, &request->arguments, path);
    strlist_push(arena, &request->inputs, path);
}

TargetPlans target_with_archives(const TargetContext *context)
{
    TargetPlans plans = {0};
    VEC_PUSH(context->arena, &plans, context->own);
    for (size_t i = 0; i < context->target->libraries.count; i++) {
        const TargetPlan *library = &context->variant->targets[context->target->libraries.items[i]];
        if (library->target->kind == TARGET_STATIC)
            VEC_PUSH(context->arena, &plans, library);
    }
    return plans;
}

const char *target_safe_path(Arena *arena, const char *path)
{
    return path[0] == '-' || path[0] == '@' ? str_concat(arena, "./", path) : path;
}
