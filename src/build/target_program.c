// `kind: program`
#include "build/target.h"

bool target_plan_program(const TargetContext *context, Error *error)
{
    return target_plan_compiles(context, false, error) &&
           target_plan_link(context, (StrList){0}, error);
}
