// `kind: shared`
#include "base/path.h"
#include "build/target.h"
#include "build/windows.h"

bool target_plan_shared(const TargetContext *context, Error *error)
{
    if (context->variant->platform->windows)
        return windows_plan_dll(context, error);
    Arena *arena = context->arena;
    StrList flags = {0};
    STRLIST_ADD(arena, &flags, "-shared", "-Xlinker",
                str_concat(arena, "-soname=", path_name(context->target->output)));
    return target_plan_compiles(context, true, error) && target_plan_link(context, flags, error);
}
