// Asks the driver what it would run, and leaves the rest to the file for that compiler.
#include "compiler/pack.h"

#include "format/quoting.h"
#include "os/env.h"

#include <string.h>

typedef struct HostJob {
    const HostProbe *probe;
    const GccCommand *command;
    bool generated;
    Step *planning;
} HostJob;

static bool take_plan(Step *step, Cargo *cargo)
{
    // The driver's own messages would be lost, and its own files missed.
    static const char *const UNFIT[] = {"warning: ", "Reading specs from ", "--with-as="};
    const HostJob *job = cargo->context;
    Arena *arena = step_arena(step);
    const char *plan = buffer_text(&job->planning->result.messages);
    for (size_t i = 0; i < COUNT_OF(UNFIT); i++)
        if (strstr(plan, UNFIT[i]))
            return false;
    const char *search = env_get_changed(step->command.environment, "PATH");
    StrList lines = str_split(arena, plan, "\n");
    StrList programs = {0};
    StrList last = {0};
    for (size_t i = 0; i < lines.count; i++) {
        StrList words =
            lines.items[i][0] == ' ' ? split_response_file(arena, lines.items[i]) : (StrList){0};
        if (words.count < 2)
            continue;
        last = words;
        last.items[0] = env_find_program_in(arena, words.items[0], search);
        if (!last.items[0])
            return false;
        strlist_push(arena, &programs, last.items[0]);
    }
    if (!job->probe->clang)
        return pack_gcc(step, cargo, job->command, programs, job->generated);
    return last.count && programs.count == 1 && str_equal(last.items[1], "-cc1") &&
           pack_clang(step, cargo, last, (StrList){0});
}

bool pack_host_compile(Step *step, Cargo *cargo, const HostProbe *probe, const GccCommand *command,
                       bool generated)
{
    if (probe->wrapped || command->native ||
        (!probe->clang && !pack_gcc_may_split(command, generated)))
        return false;
    Arena *arena = step_arena(step);
    StrList words = {0};
    strlist_extend(arena, &words, step->command.arguments);
    strlist_push(arena, &words, "-###");
    HostJob *job = cargo->context = ARENA_NEW(arena, HostJob);
    *job = (HostJob){probe, command, generated, cargo_await(step, cargo, "plan", words, take_plan)};
    StrList *environment = &job->planning->command.environment;
    *environment = (StrList){0};
    strlist_extend(arena, environment, step->command.environment);
    STRLIST_ADD(arena, environment, "LC_ALL=C", "LANGUAGE");
    return true;
}
