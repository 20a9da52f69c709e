#include "engine/runner.h"

#include "format/quoting.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/terminal.h"

#include <stdlib.h>

typedef struct Job {
    Step *step;
    double chain;
    bool running;
    Process process;
} Job;

struct Runner {
    Arena arena;
    Costs *costs;
    bool verbose;
    unsigned cores;
    size_t running;
    VEC(Job) jobs;
};

Runner *runner_new(const Settings *settings, Costs *costs, bool verbose)
{
    Runner *runner = heap_alloc(sizeof *runner);
    *runner = (Runner){.costs = costs, .verbose = verbose};
    runner->cores = settings->jobs ? settings->jobs : limits_affinity();
    return runner;
}

void runner_free(Runner *runner)
{
    while (runner->jobs.count)
        runner_cancel(runner, runner->jobs.items[0].step);
    arena_free(&runner->arena);
    free(runner);
}

void runner_submit(Runner *runner, Step *step)
{
    double chain = costs_estimate(runner->costs, step->identity).seconds + step->after_seconds;
    VEC_PUSH(&runner->arena, &runner->jobs, (Job){.step = step, .chain = step->filler ? 0 : chain});
}

static Step *remove_job(Runner *runner, Job *job)
{
    Step *step = job->step;
    runner->running -= job->running;
    *job = runner->jobs.items[--runner->jobs.count];
    return step;
}

void runner_cancel(Runner *runner, Step *step)
{
    for (size_t i = 0; i < runner->jobs.count; i++) {
        Job *job = &runner->jobs.items[i];
        if (job->step != step)
            continue;
        ProcessResult result = {0};
        if (job->running)
            process_kill(&job->process, &result);
        process_result_free(&result);
        remove_job(runner, job);
        return;
    }
}

// Returns a step whose command couldn't start, or NULL.
static Step *start_jobs(Runner *runner)
{
    while (runner->running < runner->cores && runner->running < runner->jobs.count) {
        Job *best = NULL;
        for (size_t i = 0; i < runner->jobs.count; i++) {
            Job *job = &runner->jobs.items[i];
            if (!job->running && (!best || job->chain > best->chain))
                best = job;
        }
        Step *step = best->step;
        if (runner->verbose)
            terminal_say("%s", quote_command(&runner->arena, step->command.arguments));
        step->attempts++;
        step->started = clock_seconds();
        Error error = {0};
        if (!process_start(&best->process, &step->command, &error)) {
            step->result.status = 127;
            buffer_format(&step->result.messages, "archway: %s\n", error.message);
            return remove_job(runner, best);
        }
        best->running = true;
        runner->running++;
    }
    return NULL;
}

static Step *collect_job(Runner *runner)
{
    for (size_t i = 0; i < runner->jobs.count; i++) {
        Job *job = &runner->jobs.items[i];
        ProcessResult result = {0};
        if (!job->running || !process_collect(&job->process, &result))
            continue;
        process_result_free(&job->step->result);
        job->step->result = result;
        if (result.status == 0)
            costs_record(runner->costs, job->step->identity, result.cpu_seconds,
                         result.peak_memory);
        return remove_job(runner, job);
    }
    return NULL;
}

Step *runner_poll(Runner *runner, double seconds)
{
    Step *step = start_jobs(runner);
    if (!step)
        step = collect_job(runner);
    if (step || seconds == 0 || process_stop_signal())
        return step;
    process_wait_for_event(NULL, 0, seconds);
    return collect_job(runner);
}

RunnerLoad runner_load(const Runner *runner)
{
    RunnerLoad load = {.running = runner->running,
                       .waiting = runner->jobs.count - runner->running,
                       .cores = runner->cores};
    load.idle_cores = runner->jobs.count < runner->cores;
    for (size_t i = 0; i < runner->jobs.count; i++) {
        const Job *job = &runner->jobs.items[i];
        if (job->running && (!load.latest || job->step->started > load.latest->started))
            load.latest = job->step;
    }
    return load;
}
