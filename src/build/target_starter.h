// `kind: starter`: a program whose one source Archway brings along.
#pragma once

#include "build/target.h"

bool target_plan_starter(const TargetContext *context, Error *error);
// Puts that source in the work folder, if the target is a starter.
bool target_starter_prepare(const TargetPlan *target, Error *error);
