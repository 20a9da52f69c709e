#include "build/source_archs.h"

#include "manifest/promises.h"

static bool expand(const TargetContext *context, const SourceArchs *entry, OwnArchs *own,
                   Error *error)
{
    const VariantPlan *variant = context->variant;
    size_t fault = 0;
    Error cause;
    if (variant->rocm ? amd_list_expand(context->arena, &entry->amd_archs, &variant->rocm->support,
                                        NULL, 0, &own->amd_archs, &fault, &cause)
                      : arch_list_expand(context->arena, &entry->archs, &variant->toolkit->support,
                                         NULL, 0, &own->archs, &fault, &cause))
        return true;
    manifest_error(error, entry->list.at, "%s: %s", variant->variant->name, cause.message);
    return error_hint(error, "\"when:\" can give each variant its own \"source_archs\"");
}

static StrList list_flags(const TargetContext *context, const ArchList *archs, AmdTargets targets)
{
    if (!context->variant->rocm)
        return arch_list_compile_flags(context->arena, archs);
    StrList flags = amd_list_flags(context->arena, targets);
    if (amd_list_has_generic(targets))
        strlist_push(context->arena, &flags, "-mcode-object-version=6");
    return flags;
}

// The new flags go where the first of the old ones was.
static StrList replace_flags(Arena *arena, StrList arguments, StrList old, StrList new)
{
    StrList replaced = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        if (!strlist_has(old, arguments.items[i])) {
            strlist_push(arena, &replaced, arguments.items[i]);
        } else {
            strlist_extend(arena, &replaced, new);
            new.count = 0;
        }
    }
    return replaced;
}

static bool refuse_relocatable(const TargetContext *context, const SourceArchs *entry, Error *error)
{
    manifest_error(
        error, entry->pattern.at,
        "%s: relocatable device code is linked for one list, so \"%s\" can't have its own",
        context->target->name, entry->pattern.text);
    return error_hint(error, "move those sources to a static target without \"rdc:\" or LTO");
}

bool source_archs_plan(const TargetContext *context, Error *error)
{
    Arena *arena = context->arena;
    TargetPlan *plan = context->own;
    const VariantPlan *variant = context->variant;
    for (size_t i = 0; i < context->target->source_archs.count; i++) {
        const SourceArchs *entry = &context->target->source_archs.items[i];
        OwnArchs *own = ARENA_NEW(arena, OwnArchs);
        size_t matched = 0;
        for (size_t k = 0; k < plan->compiles.count; k++) {
            Compile *compile = &plan->compiles.items[k];
            if (compile->source.language == LANGUAGE_CUDA &&
                source_archs_match(entry, compile->source.path)) {
                compile->own_archs = own;
                matched++;
            }
        }
        if (!matched) {
            manifest_error(error, entry->pattern.at, "%s: no GPU source of %s matches \"%s\"",
                           variant->variant->name, context->target->name, entry->pattern.text);
            return error_hint(error, "it must also be among the target's \"sources:\"");
        }
        if (!expand(context, entry, own, error))
            return false;
        if (context->target->relocatable || arch_list_has_lto(&own->archs))
            return refuse_relocatable(context, entry, error);
    }
    for (size_t k = 0; k < plan->compiles.count; k++) {
        Compile *compile = &plan->compiles.items[k];
        if (compile->own_archs)
            compile->arguments = replace_flags(
                arena, compile->arguments, list_flags(context, &variant->archs, variant->amd_archs),
                list_flags(context, &compile->own_archs->archs, compile->own_archs->amd_archs));
    }
    return true;
}
