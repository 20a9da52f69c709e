// A simulated machine, whose steps go through the real policy and queue.
#pragma once

#include "budget/policy.h"
#include "budget/queue.h"

#include <stdlib.h>

#define MB (UINT64_C(1) << 20)
#define GB (UINT64_C(1) << 30)

// Its memory grows evenly to the peak over the first half of its time, and stays there.
typedef struct Task {
    double seconds;
    uint64_t peak;
    Need need;
    struct Task *next; // can start when this has ended
    QueueEntry entry;
    double first_start;
} Task;

typedef struct Machine {
    Arena arena;
    uint64_t seed;
    uint32_t cores;
    uint64_t memory;
    Task *tasks;
    size_t count;

    BudgetState state;
    Queue queue;
    double now, sample_due;
    uint64_t most_resident; // exact, not sampled
    size_t most_running, finished, stops;
    double core_seconds, byte_seconds, longest_chain; // of the work itself
} Machine;

static inline Machine *machine_new(uint64_t seed, uint32_t cores, uint64_t memory,
                                   size_t most_tasks)
{
    Machine *machine = heap_alloc(sizeof *machine);
    *machine = (Machine){.seed = seed, .cores = cores, .memory = memory};
    machine->tasks = ARENA_ARRAY(&machine->arena, Task, most_tasks);
    VEC_PUSH(&machine->arena, &machine->state.pools, (Pool){1, memory, cores, false});
    VEC_PUSH(&machine->arena, &machine->state.members, (Member){.id = 1, .pool_count = 1});
    return machine;
}

static inline void machine_free(Machine *machine)
{
    arena_free(&machine->arena);
    free(machine);
}

static inline Task *add_task(Machine *machine, double seconds, double peak)
{
    Task *task = &machine->tasks[machine->count++];
    *task = (Task){.seconds = seconds, .peak = (uint64_t)peak, .first_start = -1};
    task->need =
        (Need){.memory = task->peak, .seconds = (float)seconds, .cores = 1, .repeatable = true};
    machine->core_seconds += seconds;
    machine->byte_seconds += seconds * peak;
    return task;
}

static inline void submit(Machine *machine, Task *task)
{
    double urgency = policy_urgency(&task->need, machine->cores, machine->memory);
    queue_add(&machine->queue, &task->entry, task, urgency, (uint32_t)(task - machine->tasks),
              task->need.memory);
}

// Returns whether anything started or stopped.
static inline bool decide(Machine *machine)
{
    void *window[QUEUE_WINDOW];
    BudgetState *state = &machine->state;
    size_t count = queue_window(&machine->queue, window);
    for (size_t i = 0; i < count; i++) {
        const Task *task = window[i];
        VEC_PUSH(&machine->arena, &state->claims,
                 (Claim){.need = task->need, .id = (uint32_t)(task - machine->tasks)});
    }
    Arena scratch = {0};
    Outlook outlook = policy_decide(&scratch, state, 0, machine->now);
    arena_free(&scratch);
    if (machine->sample_due > machine->now + outlook.sample_seconds)
        machine->sample_due = machine->now + outlook.sample_seconds;

    bool again = false;
    size_t kept = 0;
    for (size_t i = 0; i < state->claims.count; i++) {
        Claim claim = state->claims.items[i];
        Task *task = &machine->tasks[claim.id];
        if (claim.state == CLAIM_GRANTED) {
            queue_remove(&machine->queue, &task->entry);
            task->first_start = task->first_start < 0 ? machine->now : task->first_start;
            claim.state = CLAIM_RUNNING;
            again |= outlook.free_cores > 0;
        } else if (claim.state == CLAIM_STOPPING) {
            task->need.memory = policy_memory_after_stop(&task->need, claim.peak);
            submit(machine, task);
            machine->stops++;
            again = true;
        }
        if (claim.state == CLAIM_RUNNING)
            state->claims.items[kept++] = claim;
    }
    state->claims.count = kept;
    machine->most_running = kept > machine->most_running ? kept : machine->most_running;
    return again;
}
