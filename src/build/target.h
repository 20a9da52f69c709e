// Planning one target: a function for each kind, and the parts they are made of.
#pragma once

#include "build/plan.h"

typedef struct TargetContext {
    Arena *arena;
    Plan *plan;
    const VariantPlan *variant; // its earlier targets are planned
    TargetPlan *own;
    const Target *target;
} TargetContext;

bool target_plan_shared(const TargetContext *context, Error *error);
bool target_plan_static(const TargetContext *context, Error *error);
bool target_plan_program(const TargetContext *context, Error *error);
bool target_plan_command(const TargetContext *context, Error *error);
bool target_plan_cmake(const TargetContext *context, Error *error);
bool target_plan_wheel(const TargetContext *context, Error *error);
// pip and uv can't cross-build. Returns why that stops the variant, or NULL.
const char *target_wheel_obstacle(Arena *arena, const VariantPlan *variant);

// Finds the sources, and fills in `compilers` and `compiles`.
bool target_plan_compiles(const TargetContext *context, bool position_independent, Error *error);
// Adds the defines, include folders and flags, as gcc and clang spell them.
void target_add_settings(Arena *arena, const CompileSettings *settings, StrList *command);
// nvcc, with the flags that choose its host compiler.
bool target_nvcc(const TargetContext *context, StrList *command, const char **host_compiler,
                 Error *error);
// A link of this target, so far with no tool and no arguments.
LinkRequest target_link_request(const TargetContext *context, LinkKind kind, const char *output);
// Adds a file that another step makes.
void target_link_input(Arena *arena, LinkRequest *request, const char *path);
// Fills in `link`, and `device_link` where there is relocatable device code.
bool target_plan_link(const TargetContext *context, StrList kind_flags, Error *error);

// Outside libraries: the `link:` entries of the target and of the static libraries it needs.
typedef struct Libraries {
    StrList host;         // arguments for the host link
    StrList device;       // for a device link
    StrList run_folders;  // the toolkit's, where one of its shared libraries is linked
    bool has_cxx_archive; // a static library of the toolkit, which needs the C++ run time
} Libraries;

bool target_find_libraries(const TargetContext *context, Libraries *libraries, Error *error);
bool target_plan_device_link(const TargetContext *context, const Libraries *libraries,
                             Error *error);

// The target itself and every static library among those it needs, in link order.
typedef VEC(const TargetPlan *) TargetPlans;
TargetPlans target_with_archives(const TargetContext *context);
// A relative path that no tool can take for an option or a response file.
const char *target_safe_path(Arena *arena, const char *path);
