#include "compiler/link.h"

#include "base/path.h"
#include "compiler/compile.h"
#include "compiler/link_step.h"
#include "os/env.h"

#include <string.h>

// Well under the kernel's limit on a command, which the environment counts against too.
enum {
    COMMAND_SIZE_LIMIT = 96 * 1024
};

static const char *const KIND_NAMES[] = {
    [LINK_HOST] = "link", [LINK_DEVICE] = "device-link", [LINK_ARCHIVE] = "archive"};

static StrList command_for(Arena *arena, const LinkRequest *request, StrList arguments,
                           const char *output, const char *import_library)
{
    StrList command = {0};
    strlist_extend(arena, &command, request->tool);
    // q keeps members that share a name, and D leaves out times and owners.
    if (request->kind == LINK_ARCHIVE)
        STRLIST_ADD(arena, &command, "qcsD", output);
    strlist_extend(arena, &command, arguments);
    if (import_library)
        STRLIST_ADD(arena, &command, "-Xlinker",
                    str_concat(arena, "--out-implib=", import_library));
    if (request->kind != LINK_ARCHIVE)
        STRLIST_ADD(arena, &command, "-o", output);
    return command;
}

StrList link_command(Arena *arena, const LinkRequest *request)
{
    return command_for(arena, request, request->arguments, request->output,
                       request->import_library);
}

void link_key_variables(Step *step, const char *const *names)
{
    const Link *link = step->context;
    for (; *names; names++) {
        const char *value = env_get_changed(link->request.environment, *names);
        if (value)
            key_add(&step->key, *names, value);
    }
}

void link_key_program(Step *step, const char *name)
{
    const Link *link = step->context;
    Arena *arena = step_arena(step);
    const char *search_path = env_get_changed(link->request.environment, "PATH");
    StrList found = env_find_programs(arena, name, search_path ? search_path : "");
    if (found.count)
        strlist_push(arena, &step->inputs, found.items[0]);
}

static StrList tool_environment(Step *step)
{
    const Link *link = step->context;
    Arena *arena = step_arena(step);
    StrList environment = {0};
    strlist_extend(arena, &environment, link->request.environment);
    // What the tools print is read here, so it must be in English.
    STRLIST_ADD(arena, &environment, "LC_ALL=C", INSIDE_VARIABLE "=1",
                str_concat(arena, "TMPDIR=", link->scratch));
    return environment;
}

Step *link_ask(Step *step, StrList command, const char *question, StepHook *resume)
{
    Arena *arena = step_arena(step);
    Step *part = step_add_part(step, "probe");
    strlist_extend(arena, &part->command.arguments, command);
    strlist_push(arena, &part->command.arguments, question);
    part->command.environment = tool_environment(step);
    step_await(step, part, resume);
    return part;
}

static bool too_long(StrList arguments)
{
    size_t size = 0;
    for (size_t i = 0; i < arguments.count; i++)
        size += strlen(arguments.items[i]) + 1;
    return size > COMMAND_SIZE_LIMIT;
}

static bool write_response_file(const char *path, StrList arguments, Error *error)
{
    Buffer text = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        for (const char *c = arguments.items[i]; *c; c++) {
            if (strchr(" \t\n\r\f\v'\"\\", *c))
                buffer_add_char(&text, '\\');
            buffer_add_char(&text, *c);
        }
        buffer_add_char(&text, '\n');
    }
    bool written = file_write(path, buffer_bytes(&text), error);
    buffer_free(&text);
    return written;
}

void link_set_command(Step *step, StrList more)
{
    const Link *link = step->context;
    Arena *arena = step_arena(step);
    StrList arguments = link->request.arguments;
    if (link->request.kind != LINK_DEVICE && too_long(arguments)) {
        const char *path = path_join(arena, link->scratch, "arguments");
        Error error;
        if (!write_response_file(path, arguments, &error)) {
            step_fail(step, "%s", error.message);
            return;
        }
        arguments = (StrList){0};
        strlist_push(arena, &arguments, str_concat(arena, "@", path));
    }
    step->command.arguments =
        command_for(arena, &link->request, arguments, step->outputs.items[0].written,
                    link->request.import_library ? step->outputs.items[1].written : NULL);
    strlist_extend(arena, &step->command.arguments, more);
    step->command.environment = tool_environment(step);
}

LinkFacts link_facts_start(Step *step)
{
    const Link *link = step->context;
    Arena *arena = step_arena(step);
    LinkFacts facts = {
        .arena = arena,
        .witness = witness_new(arena, engine_files(step->engine), step->started_ns),
        .scratch = link->scratch,
    };
    for (size_t i = 0; i < step->inputs.count; i++)
        map_add(arena, &facts.seen, step->inputs.items[i]);
    link_facts_from_arguments(&facts, link->request.tool);
    link_facts_from_arguments(&facts, link->request.arguments);
    return facts;
}

void link_facts_finish(Step *step, LinkFacts *facts, bool complete)
{
    if (witness_finish(facts->witness, &step->facts))
        step->reason = "input-changed";
    if (!complete)
        step->cached = false;
}

static void key_arguments(Step *step, const LinkRequest *request)
{
    size_t next_input = 0;
    for (size_t i = 0; i < request->arguments.count; i++) {
        const char *argument = request->arguments.items[i];
        if (next_input < request->inputs.count &&
            str_equal(argument, request->inputs.items[next_input])) {
            key_add(&step->key, "input", path_name(argument));
            next_input++;
        } else {
            key_add(&step->key, "argument", argument);
        }
    }
}

static void prepare(Step *step)
{
    const Link *link = step->context;
    const LinkRequest *request = &link->request;
    Arena *arena = step_arena(step);
    key_add(&step->key, KIND_NAMES[request->kind], "1");
    key_add_list(&step->key, "tool", request->tool);
    key_add_list(&step->key, "environment", request->environment);
    key_add(&step->key, "output", path_name(request->output));
    if (request->import_library)
        key_add(&step->key, "import library", path_name(request->import_library));
    key_arguments(step, request);
    strlist_push(arena, &step->inputs, request->tool.items[0]);
    strlist_extend(arena, &step->inputs, request->inputs);

    if (request->kind == LINK_HOST)
        link_host_prepare(step);
    else if (request->kind == LINK_DEVICE)
        link_device_prepare(step);
}

static void start(Step *step)
{
    Link *link = step->context;
    link->scratch = step_scratch(step);
    if (!link->scratch)
        return;
    // The name is kept because some linkers write it into the file.
    for (size_t i = 0; i < step->outputs.count; i++)
        step->outputs.items[i].written =
            path_join(step_arena(step), link->scratch, path_name(step->outputs.items[i].path));

    if (link->request.kind == LINK_HOST)
        link_host_start(step);
    else if (link->request.kind == LINK_DEVICE)
        link_device_start(step);
    else
        link_set_command(step, (StrList){0});
}

Step *link_add(Engine *engine, const LinkRequest *request)
{
    Link *link = ARENA_NEW(engine_arena(engine), Link);
    link->request = *request;

    Step *step = engine_add(engine, KIND_NAMES[request->kind], request->output);
    step->variant = request->variant;
    step->roots = request->roots;
    step->cached = true;
    step->remembered = true;
    step->context = link;
    step->prepare = prepare;
    step->missed = start;
    step_add_output(step, request->output, NULL, FORM_OPAQUE);
    if (request->import_library)
        step_add_output(step, request->import_library, NULL, FORM_OPAQUE);
    return step;
}
