#include "engine/runner_job.h"

#include "base/path.h"
#include "base/units.h"
#include "budget/failure.h"
#include "os/folder.h"
#include "os/limits.h"
#include "os/terminal.h"
#include "os/usage.h"

#include <string.h>

enum {
    STATUS_TIMED_OUT = 124
}; // as timeout(1) reports it

// "cicc of src/a.cu for compute_80"
static const char *name_of(Arena *arena, const Step *step)
{
    const StepIdentity *identity = &step->identity;
    const char *kind = str_equal(identity->kind, "plain")
                           ? path_name(step->command.arguments.items[0])
                           : identity->kind;
    const char *unit = identity->unit ? identity->unit : "";
    const char *current = folder_current(arena);
    const char *below = current ? path_inside(unit, current) : NULL;
    return str_format(arena, "%s%s%s%s%s", kind, *unit ? " of " : "",
                      below && *below ? below + 1 : unit, identity->arch ? " for " : "",
                      identity->arch ? identity->arch : "");
}

// Never into the messages of a step that may yet succeed, since those are cached.
static void tell(const Job *job, Arena *arena, const char *text)
{
    terminal_say("%s %s", name_of(arena, job->step), text);
    arena_free(arena);
}

static bool give_up(const Job *job, ProcessResult *result, Arena *arena, const char *text)
{
    if (!job->shares_output)
        buffer_format(&result->messages, "archway: %s %s\n", name_of(arena, job->step), text);
    else
        tell(job, arena, text);
    arena_free(arena);
    return false;
}

// What a command has written to our standard output can't be taken back.
static bool is_repeatable(const Command *command)
{
    const char *output = NULL;
    for (size_t i = 1; command->shares_output && i < command->arguments.count; i++) {
        const char *word = command->arguments.items[i];
        if (str_equal(word, "-") || strstr(word, "/dev/stdout") || strstr(word, "/dev/fd/"))
            return false;
        if (str_equal(command->arguments.items[i - 1], "-o"))
            output = word;
    }
    return !command->shares_output || output;
}

Need job_need(const Workshop *shop, const Step *step)
{
    Cost cost = costs_estimate(shop->costs, step->identity);
    unsigned limit = budget_outlook(shop->budget).cores;
    unsigned cores = step->cores ? step->cores : 1;
    return (Need){.memory = cost.memory,
                  .seconds = (float)cost.seconds,
                  .after_seconds = (float)step->after_seconds,
                  .cores = cores < limit ? cores : limit,
                  .guessed = !cost.measured,
                  .filler = step->filler,
                  .repeatable = is_repeatable(&step->command)};
}

static void note_peak(Job *job, uint64_t peak)
{
    peak = peak > job->ticket.claim.peak ? peak : job->ticket.claim.peak;
    job->peak = peak > job->peak ? peak : job->peak;
}

void job_check_size(const Workshop *shop, Job *job)
{
    const Claim *claim = &job->ticket.claim;
    bool learned = !claim->need.guessed && job->step->attempts <= 1;
    uint64_t size = learned && claim->need.memory > job->peak ? claim->need.memory : job->peak;
    size = claim->peak > size ? claim->peak : size;
    uint64_t budget = budget_outlook(shop->budget).memory;
    if (job->named_as_large || claim->lent || size <= budget)
        return;
    job->named_as_large = true;
    Arena arena = {0};
    tell(job, &arena,
         str_format(&arena, "needs %s, more than the budget of %s, so it runs alone",
                    size_text(&arena, size), size_text(&arena, budget)));
}

double job_check_time(const Workshop *shop, Job *job, double now)
{
    const Claim *claim = &job->ticket.claim;
    double next = now + 3600;
    if (claim->lent) // a nested build's own steps are timed instead
        return next;
    double suspect = job->process.started + failure_patience(&claim->need);
    if (!job->named_as_slow && now >= suspect) {
        job->named_as_slow = true;
        Arena arena = {0};
        const char *usual = duration_text(&arena, claim->need.seconds);
        tell(job, &arena,
             str_format(&arena,
                        "has run for %s%s%s, and may never finish\n"
                        "  --time-limit or ARCHWAY_TIME_LIMIT ends such a step and retries it once",
                        duration_text(&arena, now - job->process.started),
                        claim->need.guessed ? "" : " where it took ",
                        claim->need.guessed ? "" : usual));
    }
    next = job->named_as_slow ? next : suspect;
    double limit = job->process.started + shop->time_limit;
    return shop->time_limit > 0 && limit < next ? limit : next;
}

bool job_timed_out(const Workshop *shop, Job *job, ProcessResult *result)
{
    Arena arena = {0};
    const char *limit = duration_text(&arena, shop->time_limit);
    if (!job->timed_out && job->ticket.claim.need.repeatable) {
        job->timed_out = true;
        tell(job, &arena,
             str_format(&arena, "reached the time limit of %s; trying once more", limit));
        return true;
    }
    result->status = STATUS_TIMED_OUT;
    result->signal = 0;
    return give_up(job, result, &arena,
                   str_format(&arena,
                              "didn't finish within the time limit of %s\n"
                              "  raise --time-limit or ARCHWAY_TIME_LIMIT if it is only slow",
                              limit));
}

// A step that didn't finish still shows how much it needs at least, to its siblings too.
static void learn_lower_bound(const Workshop *shop, const Job *job, const ProcessResult *result)
{
    Cost known = costs_estimate(shop->costs, job->step->identity);
    if (job->peak > known.memory)
        costs_record(shop->costs, job->step->identity,
                     result->cpu_seconds > known.seconds ? result->cpu_seconds : known.seconds,
                     job->peak);
}

bool job_stopped(Workshop *shop, Job *job, const ProcessResult *result, Need *need)
{
    note_peak(job, result->peak_memory);
    learn_lower_bound(shop, job, result);
    need->memory = policy_memory_after_stop(need, job->peak);
    if (!shop->explained_stop) {
        shop->explained_stop = true;
        Arena arena = {0};
        tell(job, &arena,
             str_format(&arena, "was stopped to keep within the budget of %s, and will run again",
                        size_text(&arena, budget_outlook(shop->budget).memory)));
    }
    return true;
}

static bool uses_scratch(const Workshop *shop, const Step *step)
{
    for (size_t i = 0; shop->scratch && i < step->command.arguments.count; i++)
        if (strstr(step->command.arguments.items[i], shop->scratch))
            return true;
    return false;
}

// Not every tool checks its writes, so even success means nothing in a full folder.
static bool ran_out_of_scratch(const Workshop *shop, const Job *job, ProcessResult *result)
{
    if (!uses_scratch(shop, job->step) ||
        !(usage_folder_is_full(shop->scratch) ||
          (result->status && failure_kind(result) == FAILURE_NO_SPACE)))
        return false;
    result->status = result->status ? result->status : 1;
    Arena arena = {0};
    give_up(job, result, &arena,
            str_format(&arena,
                       "ran out of space; its scratch folder is in %s\n"
                       "  free some there, or set TMPDIR to a folder with more",
                       path_folder(&arena, shop->scratch)));
    return true;
}

static bool retry(const Workshop *shop, Job *job, ProcessResult *result, Need *need,
                  FailureKind kind)
{
    Arena arena = {0};
    const char *what = kind == FAILURE_KILLED ? "was killed" : "couldn't allocate memory";
    uint64_t budget = budget_outlook(shop->budget).memory;
    learn_lower_bound(shop, job, result);
    if (!need->repeatable || !failure_make_room(need, kind, ++job->failures, job->peak, budget)) {
        const char *attempts =
            job->failures > 1 ? str_format(&arena, " in %u attempts", job->failures) : "";
        return give_up(job, result, &arena,
                       str_format(&arena,
                                  "%s%s: it needs more than %s, and the budget is %s\n"
                                  "  free some memory or lift its limit, or split the file",
                                  what, attempts, size_text(&arena, job->peak),
                                  size_text(&arena, budget)));
    }
    if (job->failures == 1)
        tell(job, &arena,
             str_format(&arena, "%s at %s; trying again with more room", what,
                        size_text(&arena, job->peak)));
    return true;
}

bool job_ended(const Workshop *shop, Job *job, ProcessResult *result, Need *need)
{
    // The kernel knows the peak of the largest process, and samples that of their sum.
    if (job->ticket.claim.peak > result->peak_memory)
        result->peak_memory = job->ticket.claim.peak;
    note_peak(job, result->peak_memory);
    if (ran_out_of_scratch(shop, job, result))
        return false;
    if (result->status == 0) {
        job_check_size(shop, job);
        // A nested build's compiles are in its peak, but they claim their memory themselves.
        uint64_t own = job->ticket.claim.lent ? job->ticket.claim.peak + 1 : result->peak_memory;
        costs_record(shop->costs, job->step->identity, result->cpu_seconds, own);
        return false;
    }
    FailureKind kind = failure_kind(result);
    // A driver whose messages we don't see just exits with 1 when its linker is killed.
    if (kind == FAILURE_OWN && job->shares_output && need->repeatable &&
        limits_memory_kills() > job->memory_kills)
        kind = FAILURE_KILLED;
    bool for_memory = kind == FAILURE_KILLED || kind == FAILURE_ALLOCATION;
    // A nested build has retried its own steps already.
    return for_memory && !job->ticket.claim.lent && !process_stop_signal() &&
           retry(shop, job, result, need, kind);
}
