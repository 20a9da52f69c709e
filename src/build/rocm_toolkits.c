// Which toolchain builds each ROCm variant.
#include "build/rocm.h"
#include "build/toolkit_choice.h"
#include "toolchain/probe.h"

// The probes have an engine of their own, because a dry run needs their answers too.
static RocmToolkits find_all(Plan *plan, const Settings *settings, const char *journal)
{
    RocmToolkits toolkits = rocm_search(plan->arena, settings->toolchain_roots);
    Engine *engine = probe_engine_new(plan->arena, settings, journal);
    for (size_t i = 0; i < toolkits.count; i++)
        rocm_probe_add(engine, plan->arena, &toolkits.items[i]);
    engine_run(engine);
    engine_free(engine);
    return toolkits;
}

static RocmToolkit *choose(Arena *arena, RocmToolkits toolkits, const Variant *variant,
                           const char **absence)
{
    ToolkitCandidates candidates = {0};
    for (size_t i = 0; i < toolkits.count; i++) {
        RocmToolkit *toolkit = &toolkits.items[i];
        VEC_PUSH(arena, &candidates,
                 (ToolkitCandidate){toolkit, toolkit->compiler, toolkit->support.version,
                                    toolkit->problem});
    }
    return toolkit_choose(arena, candidates, variant, "ROCm", "toolchain", absence);
}

static bool assign(Arena *arena, VariantPlan *variant, RocmToolkits toolkits, Error *error)
{
    const char *absence = NULL;
    RocmToolkit *toolkit = choose(arena, toolkits, variant->variant, &absence);
    if (!toolkit)
        return plan_skip_or_fail(variant, absence,
                                 "install one, or name its folder in ARCHWAY_TOOLCHAINS", error);
    variant->rocm = toolkit;
    if (variant->variant->amd_archs.native && !toolkit->support.native.count)
        toolkit->support.native = rocm_native_targets(arena, toolkit);

    VEC(AmdSupport) others = {0};
    for (size_t i = 0; i < toolkits.count; i++)
        if (&toolkits.items[i] != toolkit && !toolkits.items[i].problem)
            VEC_PUSH(arena, &others, toolkits.items[i].support);
    return manifest_variant_amd_archs(arena, variant->variant, &toolkit->support, others.items,
                                      others.count, &variant->amd_archs, error);
}

bool rocm_plan_toolkits(Plan *plan, const Settings *settings, const char *journal, Error *error)
{
    RocmToolkits toolkits = {0};
    bool searched = false;
    for (size_t i = 0; i < plan->variants.count; i++) {
        VariantPlan *variant = &plan->variants.items[i];
        if (variant->state != VARIANT_CHOSEN || variant->variant->backend != BACKEND_ROCM)
            continue;
        if (!searched)
            toolkits = find_all(plan, settings, journal);
        searched = true;
        if (process_stop_signal())
            return error_set(error, "interrupted");
        if (!assign(plan->arena, variant, toolkits, error))
            return false;
    }
    return true;
}
