#include "compiler/verify.h"

#include "base/path.h"
#include "inspect/compare.h"
#include "os/clock.h"

#include <string.h>

typedef struct Check {
    Unit *unit;
    Step *plain;
    const char *plain_output;
} Check;

bool verify_is_due(const Unit *unit)
{
    double rate = engine_settings(unit->step->engine)->verify_rate;
    if (rate <= 0 || !(unit->reused || unit->step->restored))
        return false;
    Digest draw = digest_of(
        bytes_of(str_format(unit->arena, "%s %lld", unit->output, (long long)clock_wall_ns())));
    uint32_t number = 0;
    memcpy(&number, draw.bytes, sizeof number);
    return number / (UINT32_MAX + 1.0) < rate;
}

void verify_skip(Unit *unit, const char *why)
{
    Step *step = unit->step;
    step->verdict = "unchecked";
    if (!step->note)
        step->note = str_concat(engine_arena(step->engine), "--verify can't check ", why);
}

static bool inputs_are_unchanged(Step *step)
{
    files_look_again(engine_files(step->engine));
    for (size_t i = 0; i < step->facts.count; i++)
        if (!fact_holds(&step->facts.items[i], engine_files(step->engine)))
            return false;
    return true;
}

static void report_fault(const Check *check, const char *difference)
{
    Unit *unit = check->unit;
    Step *step = unit->step;
    DigestText name = digest_text(step->digest);
    const char *folder =
        str_format(unit->arena, "%s/faults/%.16s", engine_settings(step->engine)->cache, name.hex);
    const char *extension = path_extension(unit->output);
    file_move(unit->output, str_format(unit->arena, "%s/archway%s", folder, extension), NULL);
    file_copy(check->plain_output, str_format(unit->arena, "%s/plain%s", folder, extension), NULL);
    file_write(path_join(unit->arena, folder, "key.txt"), buffer_bytes(&step->key.text), NULL);
    engine_forget(step);
    step->verdict = "different";
    step_fail(step,
              "%s: the cached result differs from the plain compiler's: %s\n"
              "  both are kept in %s, and the cache entry is removed%s",
              unit->source, difference, folder,
              compiler_family(unit->compiler) == COMPILER_NVCC
                  ? "\n  if --reproducible removes the difference, see \"Equivalent is not always "
                    "identical\" in docs/soundness.md"
                  : "");
}

static void compare(Step *step)
{
    const Check *check = step->parts.items[step->parts.count - 1]->context;
    Unit *unit = check->unit;
    Buffer ours = {0};
    Buffer plain = {0};
    if (step_succeeded(check->plain) && file_read(unit->output, &ours, NULL) &&
        file_read(check->plain_output, &plain, NULL)) {
        Comparison comparison =
            compare_outputs(unit->arena, buffer_bytes(&ours), buffer_bytes(&plain));
        if (comparison.difference == DIFFERENCE_NONE && comparison.partial)
            verify_skip(unit, "device LTO IR");
        else if (comparison.difference == DIFFERENCE_NONE)
            step->verdict = "same";
        else if (inputs_are_unchanged(step))
            report_fault(check, comparison.where);
    } else if (check->plain->outcome == OUTCOME_FAILED && !check->plain->result.signal &&
               inputs_are_unchanged(step)) {
        buffer_add_bytes(&step->result.messages, buffer_bytes(&check->plain->result.messages));
        report_fault(check, "the plain compiler fails");
    }
    buffer_free(&ours);
    buffer_free(&plain);
}

void verify_start(Unit *unit, Command plain)
{
    const char *scratch = step_scratch(unit->step);
    if (!scratch)
        return;
    Check *check = ARENA_NEW(unit->arena, Check);
    *check = (Check){unit, step_add_part(unit->step, "verify"),
                     str_format(unit->arena, "%s/plain%s", scratch, path_extension(unit->output))};
    check->plain->context = check;
    check->plain->command = plain;
    STRLIST_ADD(unit->arena, &check->plain->command.arguments, "-o", check->plain_output);
    step_await(unit->step, check->plain, compare);
}
