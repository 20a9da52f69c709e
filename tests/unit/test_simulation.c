// Whole builds through the policy and the queue, on a simulated machine with seeded steps.
#include "../support/machine.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static double uniform(Machine *machine, double low, double high)
{
    machine->seed = machine->seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(machine->seed >> 11) / 0x1p53;
}

// Makes the last `length` tasks a chain, and submits its first.
static void submit_chain(Machine *machine, size_t length)
{
    double after = 0;
    Task *task = &machine->tasks[machine->count];
    for (size_t i = 0; i < length; i++) {
        task--;
        task->next = i ? task + 1 : NULL;
        task->need.after_seconds = (float)after;
        after += task->seconds;
    }
    machine->longest_chain = after > machine->longest_chain ? after : machine->longest_chain;
    submit(machine, task);
}

// Moves to the next end of a step, or the next sample.
static void advance(Machine *machine, bool watched)
{
    BudgetState *state = &machine->state;
    double next = watched ? machine->sample_due : 1e18;
    for (size_t i = 0; i < state->claims.count; i++) {
        const Claim *claim = &state->claims.items[i];
        double end = claim->started + machine->tasks[claim->id].seconds;
        next = end < next ? end : next;
    }
    machine->now = next;
    bool sampled = next >= machine->sample_due;
    machine->sample_due = sampled ? 1e18 : machine->sample_due;
    uint64_t total = 0;
    for (size_t i = state->claims.count; i-- > 0;) {
        Claim *claim = &state->claims.items[i];
        const Task *task = &machine->tasks[claim->id];
        double grown = 2 * (next - claim->started) / task->seconds;
        uint64_t resident = grown < 1 ? (uint64_t)(grown * (double)task->peak) : task->peak;
        total += resident;
        if (sampled)
            claim->resident = claim->peak = resident;
        if (claim->started + task->seconds > next)
            continue;
        *claim = state->claims.items[--state->claims.count];
        machine->finished++;
        if (task->next)
            submit(machine, task->next);
    }
    machine->most_resident = total > machine->most_resident ? total : machine->most_resident;
}

// Unless `watched`, memory is sampled only when a step ends, which makes long builds quick.
static void simulate(Machine *machine, bool watched)
{
    while (machine->finished < machine->count) {
        while (decide(machine))
            continue;
        assert_true(machine->state.claims.count > 0);
        advance(machine, watched);
    }
    assert_true(machine->most_running <= machine->cores);
}

static double slowdown(const Machine *machine)
{
    double bounds[] = {machine->core_seconds / machine->cores, machine->longest_chain,
                       machine->byte_seconds / (double)machine->memory};
    double bound = 0;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        bound = bounds[i] > bound ? bounds[i] : bound;
    print_message("%.3f of the lower bound, %.3f of the memory, %zu stops\n", machine->now / bound,
                  (double)machine->most_resident / (double)machine->memory, machine->stops);
    return machine->now / bound;
}

// Chains like cicc, ptxas and a host compile: mostly light, and a few of up to 18 GB.
static void add_gpu_build(Machine *machine, size_t chains)
{
    for (size_t i = 0; i < chains; i++) {
        bool heavy = uniform(machine, 0, 1) < 0.05;
        double peak = heavy ? uniform(machine, 3 * GB, 18 * GB) : uniform(machine, 200 * MB, GB);
        double seconds = heavy ? uniform(machine, 40, 200) : uniform(machine, 2, 25);
        add_task(machine, uniform(machine, 0.2, 1), 50 * MB);
        add_task(machine, seconds, peak);
        add_task(machine, seconds * uniform(machine, 0.3, 1), peak * uniform(machine, 0.3, 1));
        add_task(machine, uniform(machine, 1, 4), 300 * MB);
        submit_chain(machine, 4);
    }
}

static void a_learned_build_of_50000_steps_on_256_cores(void **unused)
{
    (void)unused;
    Machine *machine = machine_new(1, 256, 768 * GB, 50000);
    add_gpu_build(machine, 12500);
    for (size_t i = 0; i < machine->count; i++) // times are never quite the same twice
        machine->tasks[i].need.seconds *= (float)uniform(machine, 0.8, 1.2);
    simulate(machine, false);
    assert_true(slowdown(machine) <= 1.2);
    assert_true(machine->most_resident <= machine->memory);
    assert_int_equal(machine->stops, 0);
    machine_free(machine);
}

static void learned_builds_are_near_the_bound_whichever_is_scarce(void **unused)
{
    (void)unused;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        Machine *machine = machine_new(seed, 16, 20 * GB + (seed - 1) * 10 * GB, 2000);
        add_gpu_build(machine, 500);
        simulate(machine, false);
        assert_true(slowdown(machine) <= 1.2);
        assert_true(machine->most_resident <= machine->memory);
        machine_free(machine);
    }
}

static void forty_light_steps_fill_the_cores_while_four_heavy_take_turns(void **unused)
{
    (void)unused;
    Machine *machine = machine_new(1, 8, 10 * GB, 44);
    for (int i = 0; i < 44; i++) {
        add_task(machine, i < 40 ? 7 : 10, i < 40 ? 300 * MB : 7 * GB);
        submit_chain(machine, 1);
    }
    simulate(machine, true);
    assert_int_equal(machine->most_running, 8);
    for (int i = 0; i < 4; i++)
        assert_float_equal(machine->tasks[40 + i].first_start, 10 * i, 0.01);
    assert_true(machine->now <= 42.01);
    machine_free(machine);
}

static void steps_that_grow_to_peaks_nobody_has_seen_stay_in_budget(void **unused)
{
    (void)unused;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        Machine *machine = machine_new(seed, 16, 8 * GB, 60);
        for (int i = 0; i < 60; i++) {
            Task *task = add_task(machine, uniform(machine, 10, 30), uniform(machine, GB, 4 * GB));
            task->need.memory = 200 * MB;
            task->need.guessed = true;
            submit_chain(machine, 1);
        }
        simulate(machine, true);
        assert_true(slowdown(machine) <= 1.6);
        assert_true(machine->stops > 0);
        assert_true(machine->most_resident <= machine->memory / 100 * 110);
        machine_free(machine);
    }
}

// Even with no sample in time to stop a step, the reserve is enough.
static void the_reserve_covers_steps_a_fifth_over_their_estimate(void **unused)
{
    (void)unused;
    const uint64_t hard_limit = 16 * GB;
    Machine *machine = machine_new(1, 64, policy_default_memory(hard_limit), 400);
    for (int i = 0; i < 400; i++) {
        add_task(machine, 10, 1.2 * 512 * MB)->need.memory = 512 * MB;
        submit_chain(machine, 1);
    }
    simulate(machine, false);
    assert_true(machine->most_resident > machine->memory);
    assert_true(machine->most_resident < hard_limit);
    machine_free(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_learned_build_of_50000_steps_on_256_cores),
        cmocka_unit_test(learned_builds_are_near_the_bound_whichever_is_scarce),
        cmocka_unit_test(forty_light_steps_fill_the_cores_while_four_heavy_take_turns),
        cmocka_unit_test(steps_that_grow_to_peaks_nobody_has_seen_stay_in_budget),
        cmocka_unit_test(the_reserve_covers_steps_a_fifth_over_their_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
