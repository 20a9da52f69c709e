// What a `rocm:` variant adds to a plan. Its device sources have LANGUAGE_CUDA.
#pragma once

#include "build/target.h"

// Gives each chosen ROCm variant its toolchain and targets, or skips it.
bool rocm_plan_toolkits(Plan *plan, const Settings *settings, const char *journal, Error *error);

// A target's command for HIP sources, without their files. `defaults` are Archway's own flags.
bool rocm_plan_compiler(const TargetContext *context, StrList defaults, StrList *command,
                        Error *error);
bool rocm_check_source(const TargetContext *context, const Compile *compile, Error *error);
// What host compiles need to include HIP's headers.
void rocm_add_host_flags(const TargetContext *context, StrList *command);
// For the target's compiles: its own changes, and those that its toolchain needs.
StrList rocm_compile_environment(Arena *arena, const VariantPlan *variant, const Target *target);

// Adds one of ROCm's own libraries.
bool rocm_add_library(const TargetContext *context, Word entry, Libraries *libraries, Error *error);
bool rocm_add_runtime(const TargetContext *context, TargetPlans parts, Libraries *libraries,
                      Error *error);
// Sets the target's `device_link`, which takes in the HIP objects of `parts` whole.
void rocm_plan_device_link(const TargetContext *context, TargetPlans parts);
// Whether the object reaches the host link inside the device link's output.
bool rocm_object_is_joined(const TargetContext *context, const Compile *compile);
