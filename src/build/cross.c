// Gives each variant its platform, and checks the compilers of those that are cross-built.
#include "base/path.h"
#include "build/plan.h"
#include "toolchain/compiler_probe.h"
#include "toolchain/probe.h"

typedef struct Check {
    VariantPlan *variant;
    const HostCompiler *compiler;
} Check;

typedef struct Checker {
    Plan *plan;
    const char *journal;
    Engine *engine; // once there is something to ask
    Map compilers;  // by their commands
    VEC(Check) checks;
} Checker;

static void add_check(Checker *checker, VariantPlan *variant, StrList command)
{
    Arena *arena = checker->plan->arena;
    const char *key = strlist_join(arena, command, "\n");
    HostCompiler *compiler = map_get(&checker->compilers, key);
    if (!compiler) {
        if (!checker->engine)
            checker->engine = probe_engine_new(arena, checker->plan->settings, checker->journal);
        compiler = ARENA_NEW(arena, HostCompiler);
        compiler->command = command;
        map_put(arena, &checker->compilers, key, compiler);
        compiler_probe_add(checker->engine, arena, compiler);
    }
    VEC_PUSH(arena, &checker->checks, (Check){variant, compiler});
}

// A compiler that isn't installed skips the variant. One that was named wrongly is an error.
static bool refuse_absent(Plan *plan, VariantPlan *variant, StrList environment, const Error *cause,
                          Error *error)
{
    HostSearch search = plan_host_search(plan, variant, environment);
    if (host_tool_variable(plan->arena, HOST_CC, &search))
        return error_set(error, "%s: %s", variant->variant->name, cause->message);
    const char *reason = str_replace(plan->arena, cause->message, "\n  ", "; ");
    return plan_skip_or_fail(variant, reason, NULL, error);
}

static bool add_checks(Checker *checker, VariantPlan *variant, Error *error)
{
    for (size_t i = 0; i < variant->variant->targets.count; i++) {
        StrList environment = variant->variant->targets.items[i].environment, command;
        Error cause;
        if (!plan_tool(checker->plan, variant, HOST_CC, environment, &command, &cause))
            return refuse_absent(checker->plan, variant, environment, &cause, error);
        add_check(checker, variant, command);
        if (plan_tool(checker->plan, variant, HOST_CXX, environment, &command, NULL))
            add_check(checker, variant, command);
    }
    return true;
}

static bool judge(Check check, Error *error)
{
    const char *name = check.variant->variant->name, *path = check.compiler->command.items[0];
    const Platform *wanted = check.variant->platform;
    if (check.variant->state != VARIANT_CHOSEN || check.compiler->platform == wanted)
        return true;
    if (check.compiler->problem)
        return error_set(error, "%s: %s can't be used: %s", name, path, check.compiler->problem);
    error_set(error, "%s is for %s, but %s builds for %s", name, wanted->name, path,
              check.compiler->triple);
    return error_hint(error, "name a cross compiler in the variant's \"env:\", or set CC and CXX "
                             "only for the other variants");
}

static bool find_sysroot(Plan *plan, VariantPlan *variant, Error *error)
{
    Word written = variant->variant->sysroot;
    if (!written.text)
        return true;
    variant->sysroot =
        path_normalise(plan->arena, path_join(plan->arena, plan->root, written.text));
    return file_is_folder(variant->sysroot) ||
           plan_skip_or_fail(variant,
                             str_format(plan->arena, "its sysroot, %s, is missing", written.text),
                             "paths start from the folder of " MANIFEST_NAME, error);
}

bool plan_platforms(Plan *plan, const char *journal, Error *error)
{
    Checker checker = {plan, .journal = journal};
    bool ok = true;
    for (size_t i = 0; ok && i < plan->variants.count; i++) {
        VariantPlan *variant = &plan->variants.items[i];
        if (variant->state != VARIANT_CHOSEN)
            continue;
        variant->platform = platform_find(variant->variant->platform);
        ok = find_sysroot(plan, variant, error);
        if (ok && variant->state == VARIANT_CHOSEN && platform_is_cross(variant->platform))
            ok = add_checks(&checker, variant, error);
    }
    if (checker.engine) {
        engine_run(checker.engine);
        engine_free(checker.engine);
    }
    if (process_stop_signal())
        return error_set(error, "interrupted");
    for (size_t i = 0; ok && i < checker.checks.count; i++)
        ok = judge(checker.checks.items[i], error);
    return ok;
}
