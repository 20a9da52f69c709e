// The device fingerprint: the digest of the bitcode that clang's front end hands to its optimiser.
// It is only ever a key. Code is always made by the planned command, since a compile that resumes
// from the bitcode loses language options that the back end reads, such as -ffp-contract=fast.
#include "compiler/hip_unit.h"

#include "os/env.h"

// A fingerprint costs a front end at each edit. It is taken where the compile costs this many.
static const double WORTHWHILE_RATIO = 3;
// A first build finds nothing by it, and may be the only one.
static const double FIRST_BUILD_RATIO = 10;

static bool printed(const Step *step)
{
    return step->result.messages.size || step->result.output.size;
}

static bool forced(void)
{
    const char *choice = env_get("ARCHWAY_FINGERPRINT");
    return choice && str_equal(choice, "always");
}

// Debug information changes with every line. The last compile also writes the user's depfile.
static bool may_fingerprint(const HipTask *task)
{
    return !engine_settings(task->step->engine)->reproducible && !task->line->front_end.debug &&
           task != task->hip->last_compile;
}

static Cost cost_of(const HipTask *task, const char *kind, const char *arch)
{
    return costs_estimate(engine_costs(task->step->engine),
                          (StepIdentity){kind, task->step->identity.unit, arch});
}

// By recorded times. Until a fingerprint has been timed, the host compile stands for it: it reads
// the same text.
static bool pays(const HipTask *task, double ratio)
{
    Cost compile = cost_of(task, task->step->identity.kind, task->line->arch);
    Cost front_end = cost_of(task, "fingerprint", task->line->arch);
    if (!front_end.measured)
        front_end = cost_of(task, "host-compile", NULL);
    return forced() || (compile.measured && compile.seconds >= ratio * front_end.seconds);
}

static void reduce_to_digest(Step *step)
{
    const char *path = step->outputs.items[0].path;
    Digest digest;
    Error error = {.message = "clang wrote no bitcode"};
    hip_witness_headers(step);
    if (!files_digest(engine_files(step->engine), path, &digest, NULL) ||
        !file_write(path, (Bytes){(const char *)digest.bytes, DIGEST_SIZE}, &error))
        step_fail(step, "%s", error.message);
}

// The order of each value's uses can steer the optimiser, so it is part of the program.
static Step *add_fingerprint(HipTask *task, Step *parent)
{
    Step *step = task->fingerprint = step_add_part(parent, "fingerprint");
    Arena *arena = step_arena(step);
    step->context = task;
    hip_set_compile(task, step, "-emit-llvm-bc", str_concat(arena, task->line->output, ".front"));
    STRLIST_ADD(arena, &step->command.arguments, "-emit-llvm-uselists", "-disable-llvm-passes");
    step->ran = reduce_to_digest;
    return step;
}

static bool key_file(const HipTask *task, const char *label, const char *path, Key *key)
{
    Digest digest;
    bool read = files_digest(engine_files(task->step->engine), path, &digest, NULL);
    if (read)
        key_add_digest(key, label, digest);
    return read;
}

// The optimiser's warnings don't appear in this run, and name lines that may have moved. So code is
// only filed, and only found, for a program that draws none.
static bool key_by_fingerprint(const HipTask *task, Key *key)
{
    const Step *fingerprint = task->fingerprint;
    bool usable = step_succeeded(fingerprint) && !printed(fingerprint) && !fingerprint->reason &&
                  key_file(task, "fingerprint", fingerprint->outputs.items[0].path, key);
    for (size_t i = 0; usable && i < task->line->inputs.count; i++)
        usable = key_file(task, "input", task->line->inputs.items[i], key);
    if (usable)
        hip_key_line(task, "fingerprinted", key);
    else
        key_free(key);
    return usable;
}

static void take_found_code(Step *step)
{
    HipTask *task = step->context;
    if (task->lookup->outcome != OUTCOME_HIT)
        return;
    task->by_fingerprint = true;
    step->command = (Command){0};
    step->ran = NULL;
    step->cached = false; // --reproducible must find only what was compiled from this text
    for (size_t i = 0; i < task->fingerprint->facts.count; i++)
        VEC_PUSH(step_arena(step), &step->facts, task->fingerprint->facts.items[i]);
}

static void look_up_by_fingerprint(Step *step)
{
    HipTask *task = step->context;
    Key key = {0};
    if (!key_by_fingerprint(task, &key))
        return;
    Step *lookup = task->lookup = step_add_part(step, step->identity.kind);
    lookup->identity.arch = task->line->arch;
    lookup->key = key;
    lookup->cached = true;
    lookup->missed = step_cancel;
    step_add_output(lookup, task->line->output, NULL, FORM_OPAQUE);
    step_await(step, lookup, take_found_code);
}

void hip_try_fingerprint(Step *step)
{
    HipTask *task = step->context;
    if (!may_fingerprint(task) || !pays(task, WORTHWHILE_RATIO))
        return;
    Step *fingerprint = add_fingerprint(task, step);
    fingerprint->after_seconds += cost_of(task, step->identity.kind, task->line->arch).seconds;
    step_await(step, fingerprint, look_up_by_fingerprint);
}

static bool facts_hold(const Step *step)
{
    for (size_t i = 0; i < step->facts.count; i++)
        if (!fact_holds(&step->facts.items[i], engine_files(step->engine)))
            return false;
    return true;
}

// The two runs read the same files if what each of them read is there now.
static void offer_code(Step *step)
{
    const HipTask *task = step->context;
    files_look_again(engine_files(step->engine));
    bool same = facts_hold(task->step) && facts_hold(task->fingerprint);
    for (size_t i = 0; i < task->line->inputs.count; i++)
        same &=
            stamp_is_before(file_info(task->line->inputs.items[i]).stamp, task->step->started_ns);
    Key key = {0};
    if (same && key_by_fingerprint(task, &key))
        engine_offer(task->step, 0, &key);
    key_free(&key);
}

static void prepare_late_fingerprint(Step *step)
{
    HipTask *task = step->context;
    if (!task->step->attempts || printed(task->step) || task->step->reason ||
        !may_fingerprint(task))
        return;
    if (!task->fingerprint && pays(task, FIRST_BUILD_RATIO))
        add_fingerprint(task, step)->filler = true;
    if (task->fingerprint)
        step_await(step, task->fingerprint, offer_code);
}

Step *hip_add_late_fingerprint(HipTask *task)
{
    Step *step = step_add_part(task->hip->unit.step, "late-fingerprint");
    step->context = task;
    step->prepare = prepare_late_fingerprint;
    // It waits for the times that decide whether it pays.
    step_needs(step, task->step);
    step_needs(step, task->hip->last_compile->step);
    return step;
}
