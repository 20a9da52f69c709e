#include "engine/runner.h"

#include "engine/runner_job.h"
#include "format/quoting.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/terminal.h"

#include <errno.h>
#include <stdlib.h>

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
}; // as a shell reports them

struct Runner {
    Arena arena;
    Workshop shop;
    bool verbose;
    double check_time; // when a running step next needs job_check_time
};

Runner *runner_new(const Settings *settings, Costs *costs, bool verbose)
{
    Runner *runner = heap_alloc(sizeof *runner);
    runner->verbose = verbose;
    runner->shop = (Workshop){.budget = budget_new(settings, verbose),
                              .costs = costs,
                              .time_limit = settings->time_limit};
    return runner;
}

void runner_set_scratch(Runner *runner, const char *folder)
{
    runner->shop.scratch = str_copy(&runner->arena, folder);
    budget_set_scratch(runner->shop.budget, folder);
}

static bool has_process(const Job *job)
{
    return job->ticket.claim.state == CLAIM_RUNNING || job->ticket.claim.state == CLAIM_STOPPING;
}

static void discard(Runner *runner, Job *job)
{
    if (has_process(job)) {
        ProcessResult result;
        process_kill(&job->process, &result);
        process_result_free(&result);
    }
    budget_release(runner->shop.budget, &job->ticket);
    free(job);
}

void runner_free(Runner *runner)
{
    for (Ticket *ticket; (ticket = budget_any_ticket(runner->shop.budget));)
        discard(runner, (Job *)ticket);
    budget_free(runner->shop.budget);
    arena_free(&runner->arena);
    free(runner);
}

void runner_submit(Runner *runner, Step *step)
{
    Job *job = heap_alloc(sizeof *job);
    job->step = step;
    step->runner_data = job;
    step->trail.queued = clock_seconds();
    budget_request(runner->shop.budget, &job->ticket, job_need(&runner->shop, step));
}

void runner_cancel(Runner *runner, Step *step)
{
    if (step->runner_data)
        discard(runner, step->runner_data);
    step->runner_data = NULL;
}

// Ends an attempt. Returns the step if that was its last.
static Step *settle(Runner *runner, Job *job, ProcessResult *result, bool again, Need need)
{
    budget_release(runner->shop.budget, &job->ticket);
    if (again) {
        job->step->trail.lost_seconds += result->wall_seconds;
        process_result_free(result);
        budget_request(runner->shop.budget, &job->ticket, need);
        return NULL;
    }
    Step *step = job->step;
    process_result_free(&step->result);
    step->result = *result;
    step->runner_data = NULL;
    free(job);
    return step;
}

static bool start_process(Runner *runner, Job *job, Error *error)
{
    Arena arena = {0};
    Command command = job->step->command;
    command.environment = (StrList){0};
    strlist_extend(&arena, &command.environment, job->step->command.environment);
    budget_environment(runner->shop.budget, &job->ticket, &arena, &command.environment);
    if (runner->verbose)
        terminal_say("%s", quote_command(&arena, command.arguments));
    // Only its messages tell a killed cc1 or ld from an error, so read them unless that would cost
    // a terminal its colours. They are in the result then, as for any other step.
    if (job->ticket.claim.need.repeatable && !terminal_is_interactive())
        command.shares_output = false;
    job->shares_output = command.shares_output;
    if (command.shares_output)
        job->memory_kills = limits_memory_kills();
    bool started =
        step_make_scratch(job->step, error) && process_start(&job->process, &command, error);
    arena_free(&arena);
    return started;
}

static void note_slot(Runner *runner, StepTrail *trail, Need need)
{
    Outlook outlook = budget_outlook(runner->shop.budget);
    trail->cores = need.cores;
    trail->claimed_memory = need.memory;
    trail->budget_cores = outlook.cores;
    trail->budget_memory = outlook.memory == UINT64_MAX ? 0 : outlook.memory;
}

static Step *start(Runner *runner, Job *job)
{
    Step *step = job->step;
    Need need = job->ticket.claim.need;
    // While it waited, its siblings may have shown what to expect.
    if (need.guessed && !step->attempts)
        need = job_need(&runner->shop, step);
    if (!budget_accept(runner->shop.budget, &job->ticket, need))
        return NULL;
    step->attempts++;
    step->started = clock_seconds();
    note_slot(runner, &step->trail, need);
    job_check_size(&runner->shop, job);
    Error error = {0};
    if (start_process(runner, job, &error)) {
        budget_started(runner->shop.budget, &job->ticket, job->process.id);
        return NULL;
    }
    ProcessResult result = {.status =
                                error.system_code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN};
    buffer_format(&result.messages, "archway: %s\n", error.message);
    bool again = error.system_code == ENOMEM && job_ended(&runner->shop, job, &result, &need);
    return settle(runner, job, &result, again, need);
}

static Step *tend(Runner *runner, Job *job, double now)
{
    Workshop *shop = &runner->shop;
    Need need = job->ticket.claim.need;
    ProcessResult result;
    bool again = false;
    if (process_collect(&job->process, &result)) {
        again = job_ended(shop, job, &result, &need);
    } else if (job->ticket.claim.state == CLAIM_STOPPING) {
        process_kill(&job->process, &result);
        again = job_stopped(shop, job, &result, &need);
    } else {
        job_check_size(shop, job);
        double next = job_check_time(shop, job, now);
        runner->check_time = next < runner->check_time ? next : runner->check_time;
        if (next > now)
            return NULL;
        process_kill(&job->process, &result);
        again = job_timed_out(shop, job, &result);
    }
    return settle(runner, job, &result, again, need);
}

// Each returns a step that has ended for good, or NULL. A job that leaves the holders puts the
// last one in its place.
static Step *start_granted(Runner *runner)
{
    const Tickets *holders = budget_holders(runner->shop.budget);
    Step *ended = NULL;
    for (size_t i = 0; !ended && i < holders->count && !process_stop_signal();) {
        size_t count = holders->count;
        Job *job = (Job *)holders->items[i];
        if (!has_process(job))
            ended = start(runner, job);
        i += holders->count == count;
    }
    return ended;
}

static Step *tend_running(Runner *runner)
{
    const Tickets *holders = budget_holders(runner->shop.budget);
    double now = clock_seconds();
    runner->check_time = now + 3600;
    Step *ended = NULL;
    for (size_t i = holders->count; !ended && i-- > 0;)
        if (has_process((Job *)holders->items[i]))
            ended = tend(runner, (Job *)holders->items[i], now);
    return ended;
}

Step *runner_poll(Runner *runner, double seconds)
{
    double deadline = clock_seconds() + (seconds < 0 ? 1e9 : seconds);
    for (;;) {
        budget_update(runner->shop.budget);
        Step *ended = start_granted(runner);
        ended = ended ? ended : tend_running(runner);
        double now = clock_seconds();
        if (ended || now >= deadline || process_stop_signal() || process_was_woken())
            return ended;
        double until = runner->check_time < deadline ? runner->check_time : deadline;
        budget_wait(runner->shop.budget, until > now ? until - now : 0);
    }
}

RunnerLoad runner_load(const Runner *runner)
{
    const Tickets *holders = budget_holders(runner->shop.budget);
    Outlook outlook = budget_outlook(runner->shop.budget);
    RunnerLoad load = {.running = holders->count,
                       .waiting = budget_waiting(runner->shop.budget),
                       .cores = outlook.cores,
                       .idle_cores = outlook.free_cores > 0};
    for (size_t i = 0; i < holders->count; i++) {
        const Job *job = (const Job *)holders->items[i];
        if (has_process(job) && (!load.latest || job->step->started > load.latest->started))
            load.latest = job->step;
    }
    return load;
}
