// Which toolchain builds each ROCm variant.
#include "build/rocm.h"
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

// `rocm: any` takes the first that was found, and a version the newest that fits it.
static RocmToolkit *choose(RocmToolkits toolkits, const Variant *variant)
{
    RocmToolkit *best = NULL;
    for (size_t i = 0; i < toolkits.count; i++) {
        RocmToolkit *toolkit = &toolkits.items[i];
        if (toolkit->problem || !manifest_accepts_toolkit(variant, toolkit->support.version))
            continue;
        if (!best || (variant->toolkit.major >= 0 &&
                      cuda_version_compare(toolkit->support.version, best->support.version) > 0))
            best = toolkit;
    }
    return best;
}

static const char *explain_absence(Arena *arena, RocmToolkits toolkits, const Variant *variant)
{
    StrList versions = {0}, remarks = {0};
    for (size_t i = 0; i < toolkits.count; i++) {
        const RocmToolkit *toolkit = &toolkits.items[i];
        CudaVersion version = toolkit->support.version;
        if (toolkit->problem)
            strlist_push(
                arena, &remarks,
                str_format(arena, "; %s can't be used: %s", toolkit->compiler, toolkit->problem));
        else
            strlist_push_unique(arena, &versions,
                                str_format(arena, "%u.%u", version.major, version.minor));
    }
    const char *wanted =
        variant->toolkit.major < 0 ? "" : str_concat(arena, " ", variant->toolkit.written.text);
    const char *others =
        versions.count ? str_format(arena, ", only %s", strlist_join(arena, versions, " and "))
                       : "";
    return str_format(arena, "no ROCm%s toolchain was found%s%s", wanted, others,
                      strlist_join(arena, remarks, ""));
}

static bool assign(Arena *arena, VariantPlan *variant, RocmToolkits toolkits, Error *error)
{
    RocmToolkit *toolkit = choose(toolkits, variant->variant);
    if (!toolkit)
        return plan_skip_or_fail(variant, explain_absence(arena, toolkits, variant->variant),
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
