// Which toolkit builds each GPU variant.
#include "build/plan.h"
#include "build/rocm.h"
#include "build/toolkit_choice.h"
#include "toolchain/probe.h"

static bool wants_cuda(const VariantPlan *variant)
{
    return variant->state == VARIANT_CHOSEN && variant->variant->backend == BACKEND_CUDA;
}

// The probes have an engine of their own, because a dry run needs their answers too.
static void probe_all(Plan *plan, CudaToolkits toolkits, const char *host_compiler,
                      const Settings *settings, const char *journal)
{
    Engine *engine = probe_engine_new(plan->arena, settings, journal);
    for (size_t i = 0; i < toolkits.count; i++)
        cuda_probe_add(engine, plan->arena, &toolkits.items[i], host_compiler);
    engine_run(engine);
    engine_free(engine);
}

static CudaToolkit *choose(Arena *arena, CudaToolkits toolkits, const Variant *variant,
                           const char **absence)
{
    ToolkitCandidates candidates = {0};
    for (size_t i = 0; i < toolkits.count; i++) {
        CudaToolkit *toolkit = &toolkits.items[i];
        VEC_PUSH(
            arena, &candidates,
            (ToolkitCandidate){toolkit, toolkit->nvcc, toolkit->support.version, toolkit->problem});
    }
    return toolkit_choose(arena, candidates, variant, "CUDA", "toolkit", absence);
}

static const char *target_of(const VariantPlan *variant)
{
    unsigned jetpack = variant->variant->jetpack;
    if (jetpack == 5 || jetpack == 6)
        return CUDA_JETSON_TARGET;
    return platform_is_cross(variant->platform) ? variant->platform->cuda_target : NULL;
}

static CudaToolkits for_platform(Arena *arena, CudaToolkits toolkits, const VariantPlan *variant)
{
    const char *target = target_of(variant);
    if (!target)
        return toolkits;
    CudaToolkits aimed = {0};
    for (size_t i = 0; i < toolkits.count; i++) {
        CudaToolkit toolkit = toolkits.items[i];
        if (!toolkit.problem && !cuda_aim(arena, &toolkit, target) &&
            manifest_accepts_toolkit(variant->variant, toolkit.support.version))
            toolkit.problem =
                str_format(arena, "it has no targets/%s, with the headers and libraries for %s",
                           target, variant->variant->jetpack ? "JetPack" : variant->platform->name);
        VEC_PUSH(arena, &aimed, toolkit);
    }
    return aimed;
}

static bool assign(Plan *plan, VariantPlan *variant, CudaToolkits toolkits, Error *error)
{
    Arena *arena = plan->arena;
    const char *absence = NULL;
    CudaToolkit *toolkit = choose(arena, toolkits, variant->variant, &absence);
    if (!toolkit)
        return plan_skip_or_fail(variant, absence,
                                 "install one, or name its folder in ARCHWAY_TOOLCHAINS", error);
    variant->toolkit = toolkit;
    if (arch_list_wants_native(&variant->variant->archs) && !toolkit->support.native.count)
        toolkit->support.native = cuda_native_archs(arena, toolkit);

    VEC(CudaSupport) others = {0};
    for (size_t i = 0; i < toolkits.count; i++)
        if (&toolkits.items[i] != toolkit && !toolkits.items[i].problem)
            VEC_PUSH(arena, &others, toolkits.items[i].support);
    return manifest_variant_archs(arena, variant->variant, &toolkit->support, others.items,
                                  others.count, &variant->archs, error);
}

static bool find_cuda(Plan *plan, const VariantPlan *variant, const Settings *settings,
                      const char *journal, CudaToolkits *toolkits, Error *error)
{
    *toolkits = cuda_search(plan->arena, settings->toolchain_roots);
    if (!toolkits->count)
        return true;
    StrList host;
    // The answers are about this machine, whatever the variant is for.
    VariantPlan native = {.platform = platform_of_this_machine()};
    StrList environment =
        variant->platform == native.platform ? variant->variant->environment : (StrList){0};
    if (!plan_tool(plan, &native, HOST_CUDA_CXX, environment, &host, error))
        return error_prefix(error, "%s", variant->variant->name);
    probe_all(plan, *toolkits, host.items[0], settings, journal);
    return !process_stop_signal() || error_set(error, "interrupted");
}

bool plan_toolkits(Plan *plan, const Settings *settings, const char *journal, Error *error)
{
    CudaToolkits toolkits = {0};
    bool searched = false;
    for (size_t i = 0; i < plan->variants.count; i++) {
        VariantPlan *variant = &plan->variants.items[i];
        if (!wants_cuda(variant))
            continue;
        if (!searched && !find_cuda(plan, variant, settings, journal, &toolkits, error))
            return false;
        searched = true;
        if (!assign(plan, variant, for_platform(plan->arena, toolkits, variant), error))
            return false;
    }
    return rocm_plan_toolkits(plan, settings, journal, error);
}
