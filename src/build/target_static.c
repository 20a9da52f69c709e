// `kind: static`
#include "build/platform.h"
#include "build/target.h"

bool target_plan_static(const TargetContext *context, Error *error)
{
    TargetPlan *own = context->own;
    // It may end up inside a shared library, ours or a customer's.
    if (!target_plan_compiles(context, true, error))
        return false;

    own->link = target_link_request(context, LINK_ARCHIVE, own->file);
    for (size_t i = 0; i < own->compiles.count; i++)
        target_link_input(context->arena, &own->link, own->compiles.items[i].object);
    return target_tool(context, HOST_AR, &own->link.tool, error);
}
