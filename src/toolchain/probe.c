#include "toolchain/probe.h"

#include <string.h>

Engine *probe_engine_new(Arena *arena, const Settings *settings, const char *journal)
{
    Settings *quiet = arena_copy(arena, settings, sizeof *settings);
    quiet->verify_rate = 0;
    return engine_new(
        &(EngineOptions){.settings = quiet, .journal_path = journal, .keep_going = true});
}

Step *probe_add(Engine *engine, const char *question, StrList command)
{
    Step *step = engine_add(engine, "probe", command.items[0]);
    key_add(&step->key, "probe", question);
    key_add_list(&step->key, "program", command);
    strlist_push(engine_arena(engine), &step->inputs, command.items[0]);
    step->cached = true;
    return step;
}

Step *probe_ask(Step *step, StrList command, const char *const *arguments, StepHook *resume)
{
    Arena *arena = step_arena(step);
    Step *part = step_add_part(step, "probe");
    strlist_extend(arena, &part->command.arguments, command);
    strlist_push_array(arena, &part->command.arguments, arguments);
    STRLIST_ADD(arena, &part->command.environment, "LC_ALL=C", "ARCHWAY_INSIDE=1");
    step_await(step, part, resume);
    return part;
}

bool probe_part_succeeded(Step *step, const Step *part)
{
    if (step_succeeded(part))
        return true;
    buffer_add_bytes(&step->result.messages, buffer_bytes(&part->result.messages));
    step->result.status = 1;
    step_fail_quietly(step);
    return false;
}

const char *probe_problem(Arena *arena, const Step *step)
{
    const char *last = probe_line(arena, buffer_bytes(&step->result.messages), "");
    const char *own = str_after(last, "archway: ");
    return own ? own : *last ? last : "it fails without a message";
}

const char *probe_line(Arena *arena, Bytes text, const char *prefix)
{
    const char *value = "";
    size_t length = strlen(prefix);
    for (Bytes line; bytes_next_line(&text, &line);)
        if (line.size >= length && memcmp(line.data, prefix, length) == 0)
            value = str_slice(arena, line.data + length, line.size - length);
    return value;
}
