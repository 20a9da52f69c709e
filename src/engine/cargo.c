#include "engine/cargo.h"

#include "engine/engine.h"

// A remote slot stands idle until such a part has run, so it goes before all that waits here.
static const double HEAD_START_SECONDS = 3600;

bool cargo_add_input(Step *step, Cargo *cargo, const char *name, const char *path)
{
    Arena *arena = step_arena(step);
    ActionInput input = {.name = name, .path = file_real_path(arena, path)};
    FileInfo info = file_info(path);
    FileStamp stamp;
    if (!input.path || info.type != FILE_REGULAR ||
        !files_digest(engine_files(step->engine), path, &input.digest, &stamp))
        return false;
    const Digest *known = map_get(&cargo->inputs, name);
    if (known)
        return digest_equal(*known, input.digest);
    input.size = stamp.size;
    input.executable = info.executable;
    map_put(arena, &cargo->inputs, name, arena_copy(arena, &input.digest, sizeof input.digest));
    VEC_PUSH(arena, &cargo->action.inputs, input);
    return true;
}

void cargo_add_output(Step *step, Cargo *cargo, const char *name, const char *destination)
{
    strlist_push(step_arena(step), &cargo->action.outputs, name);
    strlist_push(step_arena(step), &cargo->destinations, destination);
}

Step *cargo_await(Step *step, Cargo *cargo, const char *kind, StrList arguments, StepPacker *resume)
{
    Step *part = cargo->awaited = step_add_part(step, kind);
    part->identity.arch = step->identity.arch;
    part->after_seconds += HEAD_START_SECONDS;
    part->command = (Command){arguments, .environment = step->command.environment};
    cargo->resume = resume;
    return part;
}

const char *cargo_name(Step *step)
{
    return str_format(step_arena(step), "remote-%.16s", digest_text(step->digest).hex);
}

const char *cargo_scratch(Step *step, const char *suffix)
{
    return str_format(step_arena(step), "%s/%s%s", step_scratch(step), cargo_name(step), suffix);
}
