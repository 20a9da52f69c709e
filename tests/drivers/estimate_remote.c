// Estimates a cold CUDA build with remote workers, by simulation. The cores here and the slots
// there are two machines, and a step that may run on either goes to the first that takes it.
//
//     estimate_remote COSTS ARCHITECTURES LOCAL_CORES REMOTE_SLOTS SECONDS_A_TRIP
#include "../support/machine.h"
#include "os/file.h"

#include <stdio.h>

enum {
    HERE,
    THERE,
    PLACES
};

// A line of COSTS, after a name: the number of such files, and CPU seconds for one architecture.
enum {
    FILES,
    PREPROCESS,
    FRONT_END,
    BACK_END,
    HOST,
    COLUMNS
};

// It has the same index as its Task on each machine.
typedef struct Job {
    VEC(size_t) followers;
    size_t waiting;
    bool portable, started;
} Job;

typedef struct Build {
    Arena arena;
    Machine *machines[PLACES];
    Job *jobs;
    double trip;
    size_t unstarted; // portable jobs that are ready
} Build;

static size_t add_job(Build *build, double seconds, double after_seconds, bool portable)
{
    size_t index = build->machines[HERE]->count;
    for (int place = HERE; place < PLACES; place++) {
        Task *task = add_task(build->machines[place], seconds, MB);
        task->need.after_seconds = (float)after_seconds;
        task->seconds += place == THERE ? build->trip : 0;
    }
    build->jobs[index].portable = portable && build->machines[THERE]->cores;
    return index;
}

static void join(Build *build, size_t first, size_t then)
{
    VEC_PUSH(&build->arena, &build->jobs[first].followers, then);
    build->jobs[then].waiting++;
}

// The host compile is preprocessed here before it goes. cicc and ptxas are one job.
static void add_file(Build *build, const double *cost, size_t architectures)
{
    double after_id = cost[BACK_END] + cost[PREPROCESS] + cost[HOST];
    size_t host = add_job(build, cost[HOST], 0, true);
    size_t host_text = add_job(build, cost[PREPROCESS], cost[HOST], false);
    size_t cudafe = add_job(build, cost[FRONT_END], after_id, true);
    join(build, host_text, host);
    join(build, add_job(build, cost[PREPROCESS], cost[FRONT_END] + after_id, false), cudafe);
    for (size_t i = 0; i < architectures; i++) {
        size_t device = add_job(build, cost[BACK_END], cost[PREPROCESS] + cost[HOST], true);
        join(build, add_job(build, cost[PREPROCESS], after_id, false), device);
        join(build, cudafe, device);
        join(build, device, host_text);
        if (cost[BACK_END] < 2 * cost[FRONT_END])
            continue;
        size_t fingerprint = add_job(build, cost[FRONT_END], 0, true);
        for (int place = HERE; place < PLACES; place++)
            build->machines[place]->tasks[fingerprint].need.filler = true;
        join(build, device, fingerprint);
    }
}

// While a slot is free, a portable job takes a core here only if nothing else wants that.
static void offer(Build *build, size_t index)
{
    Machine *there = build->machines[THERE];
    Task *task = &build->machines[HERE]->tasks[index];
    if (build->jobs[index].portable) {
        task->need.filler |= there->state.claims.count + build->unstarted++ < there->cores;
        submit(there, &there->tasks[index]);
    }
    submit(build->machines[HERE], task);
}

static void start_jobs(Build *build, int place)
{
    Machine *machine = build->machines[place];
    Machine *other = build->machines[place == HERE ? THERE : HERE];
    while (machine->cores && decide(machine))
        continue;
    for (size_t i = 0; i < machine->state.claims.count; i++) {
        size_t index = machine->state.claims.items[i].id;
        Job *job = &build->jobs[index];
        if (job->portable && !job->started) {
            queue_remove(&other->queue, &other->tasks[index].entry);
            build->unstarted--;
        }
        job->started = true;
    }
}

static double end_of(const Machine *machine, const Claim *claim)
{
    return claim->started + machine->tasks[claim->id].seconds;
}

static void end_jobs(Build *build, Machine *machine, double now)
{
    machine->now = now;
    for (size_t i = machine->state.claims.count; i-- > 0;) {
        Claim *claim = &machine->state.claims.items[i];
        if (end_of(machine, claim) > now)
            continue;
        const Job *job = &build->jobs[claim->id];
        *claim = machine->state.claims.items[--machine->state.claims.count];
        machine->finished++;
        for (size_t f = 0; f < job->followers.count; f++)
            if (!--build->jobs[job->followers.items[f]].waiting)
                offer(build, job->followers.items[f]);
    }
}

static void simulate(Build *build)
{
    for (size_t i = 0; i < build->machines[HERE]->count; i++)
        if (!build->jobs[i].waiting)
            offer(build, i);
    for (;;) {
        double next = -1;
        for (int place = HERE; place < PLACES; place++) {
            start_jobs(build, place);
            const Machine *machine = build->machines[place];
            for (size_t i = 0; i < machine->state.claims.count; i++) {
                double end = end_of(machine, &machine->state.claims.items[i]);
                next = next < 0 || end < next ? end : next;
            }
        }
        if (next < 0)
            return;
        for (int place = HERE; place < PLACES; place++)
            end_jobs(build, build->machines[place], next);
    }
}

// Calls add_file unless `build` is NULL. Returns the number of files, or 0 for a bad table.
static size_t read_costs(Arena *arena, const char *table, size_t architectures, Build *build)
{
    size_t files = 0;
    StrList lines = str_split(arena, table, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        StrList words = str_split(arena, lines.items[i], " \t");
        double cost[COLUMNS];
        if (lines.items[i][0] == '#')
            continue;
        if (words.count != COLUMNS + 1)
            return 0;
        for (size_t c = 0; c < COLUMNS; c++)
            if (!((cost[c] = strtod(words.items[c + 1], NULL)) > 0))
                return 0;
        files += (size_t)cost[FILES];
        for (size_t f = 0; build && f < (size_t)cost[FILES]; f++)
            add_file(build, cost, architectures);
    }
    return files;
}

int main(int argc, char **argv)
{
    Build build = {0};
    Buffer content = {0};
    bool read = argc == 6 && file_read(argv[1], &content, NULL);
    const char *table = buffer_finish(&content, &build.arena);
    size_t architectures = read ? strtoul(argv[2], NULL, 10) : 0;
    size_t most = read_costs(&build.arena, table, architectures, NULL) * (4 + 3 * architectures);
    if (!most || !architectures || !strtoul(argv[3], NULL, 10)) {
        fputs(
            "usage: estimate_remote COSTS ARCHITECTURES LOCAL_CORES REMOTE_SLOTS SECONDS_A_TRIP\n",
            stderr);
        arena_free(&build.arena);
        return 2;
    }
    for (int place = HERE; place < PLACES; place++)
        build.machines[place] =
            machine_new(0, (uint32_t)strtoul(argv[3 + place], NULL, 10), 4096 * GB, most);
    build.jobs = ARENA_ARRAY(&build.arena, Job, most);
    build.trip = strtod(argv[5], NULL);
    read_costs(&build.arena, table, architectures, &build);
    simulate(&build);
    const Machine *here = build.machines[HERE];
    size_t remote = build.machines[THERE]->finished;
    bool whole = here->finished + remote == here->count;
    printf("an estimate: %.0f s for %.0f CPU seconds in %zu steps, %zu of them remote\n", here->now,
           here->core_seconds, here->count, remote);
    for (int place = HERE; place < PLACES; place++)
        machine_free(build.machines[place]);
    arena_free(&build.arena);
    return whole ? 0 : 1;
}
