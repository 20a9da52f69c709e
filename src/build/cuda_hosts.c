// Which host compiler nvcc gets, in each target that may compile CUDA.
#include "base/path.h"
#include "build/plan.h"
#include "toolchain/cuda_host.h"
#include "toolchain/nvcc_quoting.h"
#include "toolchain/probe.h"

static void add_own_settings(Arena *arena, const Target *target, StrList *flags)
{
    const CompileSettings *settings = &target->compile[LANGUAGE_CUDA];
    StrList host = {0};
    strlist_extend(arena, &host, target->cuda_host_flags);
    for (size_t i = 0; i < settings->include.count; i++)
        strlist_push(arena, &host, str_concat(arena, "-I", settings->include.items[i].text));
    for (size_t i = 0; i < settings->defines.count; i++)
        strlist_push(arena, &host, str_concat(arena, "-D", settings->defines.items[i]));
    for (size_t i = 0; i < host.count; i++)
        STRLIST_ADD(arena, flags, "-Xcompiler", nvcc_quote_host_flag(arena, host.items[i]));
}

// A target with no sources of its own starts another build, which may do anything.
static bool may_compile_cuda(Plan *plan, const Variant *variant, const Target *target)
{
    Sources sources = {0};
    if (!target->sources.count)
        return true;
    for (size_t i = 0; i < target->libraries.count; i++)
        if (variant->targets.items[target->libraries.items[i]].relocatable)
            return true; // in its device link
    manifest_sources(plan->arena, &plan->finder, &plan->manifest, variant, target, &sources, NULL);
    for (size_t i = 0; i < sources.count; i++)
        if (sources.items[i].language == LANGUAGE_CUDA)
            return true;
    return false;
}

static bool describe_choice(Plan *plan, const VariantPlan *variant, const Target *target,
                            CudaHostChoice *choice, Error *error)
{
    Arena *arena = plan->arena;
    StrList environment = {0};
    strlist_extend(arena, &environment, target->environment);
    const char *chosen =
        nvcc_take_host_compiler(arena, target->compile[LANGUAGE_CUDA].flags, &choice->own_flags);
    if (chosen && file_is_folder(chosen))
        chosen = path_join(arena, chosen, "gcc");
    if (chosen)
        strlist_push(arena, &environment, str_concat(arena, "CUDAHOSTCXX=", chosen));
    add_own_settings(arena, target, &choice->own_flags);
    if (variant->sysroot)
        strlist_push(arena, &choice->added, str_concat(arena, "--sysroot=", variant->sysroot));
    choice->toolkit = variant->toolkit;
    choice->search = plan_host_search(plan, variant, environment);
    return plan_tool(plan, variant, HOST_CUDA_CXX, environment, &choice->preferred, error) ||
           error_prefix(error, "%s", variant->variant->name);
}

static bool apply(Plan *plan, VariantPlan *variant, const CudaHostChoice *choices, Error *error)
{
    size_t count = variant->variant->targets.count;
    variant->cuda_hosts = ARENA_ARRAY(plan->arena, StrList, count);
    for (size_t i = 0; i < count; i++) {
        variant->cuda_hosts[i] = choices[i].command;
        if (choices[i].toolkit && !choices[i].command.count)
            return plan_skip_or_fail(variant, cuda_host_refusal(plan->arena, &choices[i]),
                                     choices[i].refusal->hint, error);
    }
    return true;
}

bool plan_cuda_hosts(Plan *plan, const char *journal, Error *error)
{
    Arena *arena = plan->arena;
    CudaHostChoice **by_variant = ARENA_ARRAY(arena, CudaHostChoice *, plan->variants.count);
    CudaHostChoices all = {0};
    for (size_t i = 0; i < plan->variants.count; i++) {
        const VariantPlan *variant = &plan->variants.items[i];
        if (variant->state != VARIANT_CHOSEN || !variant->toolkit)
            continue;
        by_variant[i] = ARENA_ARRAY(arena, CudaHostChoice, variant->variant->targets.count);
        for (size_t j = 0; j < variant->variant->targets.count; j++) {
            const Target *target = &variant->variant->targets.items[j];
            if (!may_compile_cuda(plan, variant->variant, target))
                continue;
            if (!describe_choice(plan, variant, target, &by_variant[i][j], error))
                return false;
            VEC_PUSH(arena, &all, &by_variant[i][j]);
        }
    }
    if (!all.count)
        return true;

    Engine *engine = probe_engine_new(arena, plan->settings, journal);
    cuda_hosts_choose(engine, arena, all);
    engine_free(engine);
    if (process_stop_signal())
        return error_set(error, "interrupted");
    for (size_t i = 0; i < plan->variants.count; i++)
        if (by_variant[i] && !apply(plan, &plan->variants.items[i], by_variant[i], error))
            return false;
    return true;
}
