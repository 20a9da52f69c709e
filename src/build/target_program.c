// `kind: program`
#include "build/target_starter.h"

bool target_plan_program(const TargetContext *context, Error *error)
{
    if (context->target->starts.text)
        return target_plan_starter(context, error);
    return target_plan_compiles(context, false, error) &&
           target_plan_link(context, (StrList){0}, error);
}
