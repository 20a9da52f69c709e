// archway build
#include "base/units.h"
#include "build/shipment.h"
#include "cli/build_json.h"
#include "cli/cli.h"
#include "format/quoting.h"
#include "os/clock.h"
#include "os/terminal.h"

static StrList variants_in(const Plan *plan, VariantState state)
{
    StrList names = {0};
    for (size_t i = 0; i < plan->variants.count; i++)
        if (plan->variants.items[i].state == state)
            strlist_push(plan->arena, &names, plan->variants.items[i].variant->name);
    return names;
}

static void warn_of_missing_ptx(const Plan *plan)
{
    for (size_t i = 0; i < plan->variants.count; i++) {
        const VariantPlan *variant = &plan->variants.items[i];
        if (variant->state == VARIANT_PUBLISHED && variant->toolkit &&
            tally_has_work(&variant->tally) && plan_uses_language(variant, LANGUAGE_CUDA) &&
            !arch_list_has_ptx(&variant->archs))
            terminal_say("%s has no PTX, so it won't run on later GPUs; to add some, put +PTX "
                         "after its highest plain architecture",
                         variant->variant->name);
    }
}

static const char *counts_text(Arena *arena, const Tally *tally)
{
    static const struct {
        StepOutcome outcome;
        const char *words;
    } PARTS[] = {{OUTCOME_FAILED, "failed"},
                 {OUTCOME_RAN, "ran"},
                 {OUTCOME_HIT, "cached"},
                 {OUTCOME_FRESH, "up to date"},
                 {OUTCOME_CANCELLED, "not done"}};
    StrList parts = {0};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (tally->outcomes[PARTS[i].outcome])
            strlist_push(
                arena, &parts,
                str_format(arena, "%zu %s", tally->outcomes[PARTS[i].outcome], PARTS[i].words));
    return str_format(arena, "%zu steps: %s", tally->total, strlist_join(arena, parts, ", "));
}

static void print_summary(const Plan *plan, const Tally *tally, bool dry_run, double seconds)
{
    Arena *arena = plan->arena;
    const char *published = strlist_join(arena, variants_in(plan, VARIANT_PUBLISHED), ", ");
    const char *failed = strlist_join(arena, variants_in(plan, VARIANT_FAILED), ", ");
    const char *time = duration_text(arena, seconds), *counts = counts_text(arena, tally);

    if (process_stop_signal())
        terminal_say("interrupted after %s (%s)", time, counts);
    else if (*failed)
        terminal_say("%s failed%s%s (%s)", failed, *published ? "; built " : "", published, counts);
    else if (!tally->total)
        terminal_say("nothing to build");
    else if (variants_in(plan, VARIANT_PARTIAL).count && !dry_run)
        terminal_say("stopped as asked after %s, and published nothing (%s)", time, counts);
    else if (!tally_has_work(tally))
        terminal_say("up to date: %s", published);
    else if (dry_run)
        terminal_say("%zu of %zu steps would run, or come from the cache",
                     tally->outcomes[OUTCOME_RAN], tally->total);
    else
        terminal_say("built %s in %s (%s)", published, time, counts);
}

static void print_commands(Arena *arena, const Progress *progress)
{
    for (size_t i = 0; i < progress->commands.count; i++)
        terminal_write_output(
            bytes_of(str_concat(arena, quote_command(arena, progress->commands.items[i]), "\n")));
}

// As comments, so that the whole can still be read as a script.
static void print_shipments(const Plan *plan)
{
    Buffer out = {0};
    for (size_t i = 0; i < plan->variants.count; i++) {
        const VariantPlan *variant = &plan->variants.items[i];
        const Shipment *shipment = variant->shipment;
        if (shipment && shipment->problem)
            terminal_say("%s, as last built: %s", variant->variant->name, shipment->problem);
        else if (shipment && (shipment->vendor_files.count || shipment->own_files.count))
            account_write_text(plan->arena, &shipment->account,
                               str_format(plan->arena, "# %s: ", variant->variant->name), &out);
    }
    terminal_write_output(buffer_bytes(&out));
    buffer_free(&out);
}

static int build_and_report(Invocation *invocation)
{
    double started = clock_seconds();
    Arena *arena = invocation->arena;
    Progress progress = {
        .arena = arena, .interactive = terminal_is_interactive(), .dry_run = invocation->dry_run};
    BuildOptions options = {
        .settings = &invocation->settings,
        .names = invocation->words,
        .skip = invocation_values(invocation, "--skip"),
        .overrides = invocation_values(invocation, "--set"),
        .until = invocation_value(invocation, "--until", NULL),
        .require_all = invocation_has(invocation, "--require-all"),
        .keep_going = invocation->keep_going,
        .dry_run = invocation->dry_run,
        .verbose = invocation->verbose,
        .colour = terminal_wants_colour(),
        .on_skipped = progress_skipped,
        .on_finished = progress_finished,
        .on_progress = progress.interactive && !progress.dry_run ? progress_update : NULL,
        .context = &progress,
    };
    Plan plan;
    Tally tally = {0};
    Error error;
    bool ran = build_run(arena, &options, &plan, &tally, &error);
    if (progress.interactive)
        terminal_show_status("");
    if (!ran) {
        if (invocation->json)
            build_json_print_error(&error);
        return cli_fail(&error);
    }

    double seconds = clock_seconds() - started;
    bool succeeded =
        !variants_in(&plan, VARIANT_FAILED).count && !variants_in(&plan, VARIANT_CHOSEN).count;
    if (invocation->json)
        build_json_print(&plan, &tally, &progress, succeeded, seconds);
    else
        print_commands(arena, &progress);
    if (invocation->dry_run && !invocation->json)
        print_shipments(&plan);
    warn_of_missing_ptx(&plan);
    print_summary(&plan, &tally, invocation->dry_run, seconds);
    return succeeded ? EXIT_DONE : EXIT_FAILED;
}

static int run_build(Invocation *invocation)
{
    int status = build_and_report(invocation);
    if (process_stop_signal())
        process_die_of(process_stop_signal());
    return status;
}

static const Flag FLAGS[] = {
    {"--skip", "PATTERN", "leave out the variants that match; also ARCHWAY_SKIP"},
    {"--set", "KEY=VALUE", "override a value of the manifest, as in variants.gpu.archs=90"},
    {"--until", "TARGET[:STAGE]",
     "stop after that target, or that stage of it, and publish nothing"},
    {"--require-all", NULL, "fail instead of skipping a variant whose toolkit is missing"},
    {0},
};

const CliCommand BUILD_COMMAND = {
    .name = "build",
    .usage = "[VARIANT...]",
    .summary = "Build the variants of archway.yaml into dist/",
    .example = "archway build cpu 'cuda_*' -j 8",
    .shared = FLAG_FOLDER | FLAG_BUDGET | FLAG_JSON | FLAG_DRY_RUN | FLAG_KEEP_GOING |
              FLAG_VERBOSE | FLAG_REUSE,
    .flags = FLAGS,
    .run = run_build,
};
