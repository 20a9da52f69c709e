#include "remote/action.h"

static void write_list(Buffer *out, StrList list)
{
    wire_put_u32(out, (uint32_t)list.count);
    for (size_t i = 0; i < list.count; i++)
        wire_put_text(out, list.items[i]);
}

static StrList read_list(Arena *arena, WireReader *reader)
{
    StrList list = {0};
    for (uint32_t left = wire_count(reader); left; left--)
        strlist_push(arena, &list, wire_text(reader));
    return list;
}

void action_write(Buffer *out, const Action *action)
{
    write_list(out, action->arguments);
    write_list(out, action->environment);
    write_list(out, action->outputs);
    wire_put_u32(out, (uint32_t)action->inputs.count);
    for (size_t i = 0; i < action->inputs.count; i++) {
        const ActionInput *input = &action->inputs.items[i];
        wire_put_text(out, input->name);
        wire_put_text(out, input->path);
        wire_put_digest(out, input->digest);
        wire_put_u64(out, input->size);
        wire_put_u32(out, input->executable);
    }
}

bool action_read(Arena *arena, Bytes bytes, Action *action)
{
    WireReader reader = {.rest = bytes};
    *action = (Action){0};
    action->arguments = read_list(arena, &reader);
    action->environment = read_list(arena, &reader);
    action->outputs = read_list(arena, &reader);
    for (uint32_t left = wire_count(&reader); left && !reader.damaged; left--) {
        ActionInput input = {.name = wire_text(&reader)};
        input.path = wire_text(&reader);
        input.digest = wire_digest(&reader);
        input.size = wire_u64(&reader);
        input.executable = wire_u32(&reader);
        VEC_PUSH(arena, &action->inputs, input);
    }
    return !reader.damaged && action->arguments.count;
}

void action_outcome_write(Buffer *out, const ActionOutcome *outcome)
{
    wire_put_u32(out, (uint32_t)outcome->status);
    wire_put_u32(out, outcome->milliseconds);
    wire_put_bytes(out, outcome->output);
    wire_put_bytes(out, outcome->messages);
    wire_put_u32(out, (uint32_t)outcome->files.count);
    for (size_t i = 0; i < outcome->files.count; i++)
        wire_put_bytes(out, outcome->files.items[i]);
}

bool action_outcome_read(Arena *arena, Bytes bytes, ActionOutcome *outcome)
{
    WireReader reader = {.rest = bytes};
    *outcome = (ActionOutcome){.status = (int)wire_u32(&reader)};
    outcome->milliseconds = wire_u32(&reader);
    outcome->output = wire_bytes(&reader);
    outcome->messages = wire_bytes(&reader);
    for (uint32_t left = wire_count(&reader); left; left--)
        VEC_PUSH(arena, &outcome->files, wire_bytes(&reader));
    return !reader.damaged;
}
