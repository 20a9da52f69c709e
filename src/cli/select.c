#include "cli/select_machines.h"
#include "dist/index.h"
#include "format/json_text.h"
#include "os/process.h"
#include "os/terminal.h"
#include "select/archway_select.h"

#include <stdlib.h>
#include <string.h>

enum {
    JSON_VERSION = 1
};

// The program and its arguments.
static StrList program_of(const Invocation *invocation)
{
    size_t count = invocation->words_after_dashes;
    return (StrList){count ? invocation->words.items + invocation->words.count - count : NULL,
                     count, 0};
}

static ArchwaySelection *select_for(const Invocation *invocation, const NamedMachine *machine)
{
    Arena *arena = invocation->arena;
    StrList options = {0}, program = program_of(invocation);
    for (size_t i = 0; i + 1 < invocation->flags.count; i += 2) {
        const char *name = invocation->flags.items[i] + strlen("--");
        const char *value = str_equal(name, "strict") ? "1" : invocation->flags.items[i + 1];
        if (!str_starts(name, "machine"))
            strlist_push(arena, &options, str_format(arena, "%s=%s", name, value));
    }
    if (program.count)
        strlist_push(arena, &options, str_concat(arena, "file=", program.items[0]));
    if (machine->description)
        strlist_push(arena, &options, str_concat(arena, "machine=", machine->description));
    if (invocation->verbose || invocation->json)
        strlist_push(arena, &options, "probe=all");
    strlist_push(arena, &options, NULL);
    bool names_folder = invocation->words.count > program.count;
    return archway_select(names_folder ? invocation->words.items[0] : DIST_FOLDER, options.items);
}

// False if the question itself was wrong, or there is no build to ask about.
static bool was_answered(const ArchwaySelection *selection, const NamedMachine *machine,
                         Error *error)
{
    int status = archway_selection_status(selection);
    if (status == ARCHWAY_SELECT_OK || status == ARCHWAY_SELECT_NO_VARIANT ||
        status == ARCHWAY_SELECT_STRICT)
        return true;
    error_set(error, "%s", archway_selection_message(selection));
    if (status == ARCHWAY_SELECT_BAD_INDEX)
        return error_hint(error, "name a dist/ folder, or run \"archway build\" to write one");
    error->usage = status == ARCHWAY_SELECT_BAD_OPTION;
    return machine->place ? error_prefix(error, "%s", machine->place) : false;
}

static json_t *json_or_null(const char *text)
{
    return json_of_text(text && *text ? text : NULL);
}

static json_t *json_of_rank(Arena *arena, const ArchwaySelection *selection, size_t rank)
{
    static const char *const texts[] = {"name",   "backend", "toolkit",
                                        "reason", "code",    "visibility"};
    json_t *object = json_object(), *devices = json_array();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(object, texts[i],
                            json_or_null(archway_selection_variant(selection, rank, texts[i])));
    StrList numbers = str_split(arena, archway_selection_variant(selection, rank, "devices"), ",");
    for (size_t i = 0; i < numbers.count; i++)
        json_array_append_new(devices, json_integer(strtol(numbers.items[i], NULL, 10)));
    json_object_set_new(object, "devices", devices);
    json_object_set_new(object, "usable",
                        json_boolean(*archway_selection_variant(selection, rank, "usable") == '1'));
    return object;
}

static json_t *json_of_selection(Arena *arena, const ArchwaySelection *selection, json_t *object)
{
    json_t *ranking = json_array();
    for (size_t i = 0; i < archway_selection_count(selection); i++)
        json_array_append_new(ranking, json_of_rank(arena, selection, i));
    json_object_update_new(
        object, json_pack("{s:o, s:o, s:o, s:o}", "variant",
                          json_or_null(archway_selection_name(selection)), "message",
                          json_or_null(archway_selection_message(selection)), "machine",
                          json_or_null(archway_selection_machine(selection, "description")),
                          "ranking", ranking));
    return object;
}

static void add_ranking(const ArchwaySelection *selection, Buffer *out)
{
    size_t count = archway_selection_count(selection), width = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(archway_selection_variant(selection, i, "name"));
        width = length > width ? length : width;
    }
    buffer_format(out, "  machine: %s\n", archway_selection_machine(selection, "description"));
    for (size_t i = 0; i < count; i++) {
        bool usable = *archway_selection_variant(selection, i, "usable") == '1';
        bool chosen = i == 0 && archway_selection_name(selection);
        buffer_format(out, "  %-*s  %-8s  %s\n", (int)width,
                      archway_selection_variant(selection, i, "name"),
                      chosen   ? "chosen"
                      : usable ? "usable"
                               : "rejected",
                      archway_selection_variant(selection, i, "reason"));
    }
}

static int run_program(const Invocation *invocation, const ArchwaySelection *selection)
{
    Arena *arena = invocation->arena;
    Command command = {0};
    strlist_extend(arena, &command.arguments, program_of(invocation));
    command.arguments.items[0] = archway_selection_file(selection, command.arguments.items[0]);
    const char *visibility = archway_selection_variant(selection, 0, "visibility");
    if (*visibility)
        strlist_push(arena, &command.environment, visibility);
    Error error = {0};
    process_replace(&command, &error);
    return cli_fail(&error);
}

static int report_one(const Invocation *invocation, const ArchwaySelection *selection)
{
    const char *name = archway_selection_name(selection);
    bool runs = invocation->words_after_dashes;
    Buffer out = {0};
    if (invocation->json)
        json_add_line(&out, json_of_selection(invocation->arena, selection,
                                              json_pack("{s:i}", "version", JSON_VERSION)));
    else if (name && (!runs || invocation->verbose))
        buffer_format(&out, "%s\n", name);
    if (invocation->verbose && !invocation->json)
        add_ranking(selection, &out);
    (runs ? terminal_write_message : terminal_write_output)(buffer_bytes(&out));
    buffer_free(&out);
    if (*archway_selection_message(selection))
        terminal_say("%s", archway_selection_message(selection));
    return !name ? EXIT_FAILED : runs ? run_program(invocation, selection) : EXIT_DONE;
}

static int answer_for_one(const Invocation *invocation, const NamedMachine *machine)
{
    ArchwaySelection *selection = select_for(invocation, machine);
    Error error = {0};
    int status = was_answered(selection, machine, &error) ? report_one(invocation, selection)
                                                          : cli_fail(&error);
    archway_selection_free(selection);
    return status;
}

static void add_row(const Invocation *invocation, const NamedMachine *machine,
                    const ArchwaySelection *selection, Buffer *out)
{
    const char *name = archway_selection_name(selection);
    const char *message = archway_selection_message(selection);
    buffer_format(out, "%s: %s", machine->name, name ? name : "none");
    if (name && str_equal(archway_selection_variant(selection, 0, "code"), "jit"))
        buffer_add_text(out, ", from PTX");
    buffer_format(out, "%s%s\n", *message ? "\n  " : "", message);
    if (invocation->verbose)
        add_ranking(selection, out);
}

static int answer_for_list(const Invocation *invocation, NamedMachines machines)
{
    Buffer out = {0};
    Error error = {0};
    json_t *list = json_array();
    size_t unserved = 0;
    bool answered = true;
    for (size_t i = 0; answered && i < machines.count; i++) {
        const NamedMachine *machine = &machines.items[i];
        ArchwaySelection *selection = select_for(invocation, machine);
        // One whose platform wasn't built is just unserved.
        answered = archway_selection_status(selection) == ARCHWAY_SELECT_BAD_INDEX ||
                   was_answered(selection, machine, &error);
        unserved += !archway_selection_name(selection);
        if (answered && invocation->json)
            json_array_append_new(
                list, json_of_selection(invocation->arena, selection,
                                        json_pack("{s:o}", "name", json_of_text(machine->name))));
        else if (answered)
            add_row(invocation, machine, selection, &out);
        archway_selection_free(selection);
    }
    if (invocation->json)
        json_add_line(&out, json_pack("{s:i, s:O}", "version", JSON_VERSION, "machines", list));
    if (answered)
        terminal_write_output(buffer_bytes(&out));
    json_decref(list);
    buffer_free(&out);
    if (answered && unserved)
        error_set(&error, "no variant is chosen for %zu of %zu machines", unserved, machines.count);
    return answered && !unserved ? EXIT_DONE : cli_fail(&error);
}

static int run(Invocation *invocation)
{
    NamedMachines machines = {0};
    Error error = {0};
    if (!select_read_machines(invocation, &machines, &error))
        return cli_fail(&error);
    StrList program = program_of(invocation);
    if (invocation->words.count > program.count + 1) {
        error_usage(&error, "select takes one folder");
        error_hint(&error, "to run %s, put -- before it", invocation->words.items[1]);
        return cli_fail(&error);
    }
    if (program.count && (machines.count || invocation->json)) {
        error_usage(&error, "a program can't be run with %s",
                    machines.count ? "a described machine" : "--json");
        error_hint(&error, "--file %s only counts the variants that have it", program.items[0]);
        return cli_fail(&error);
    }
    if (machines.count > 1 || invocation_has(invocation, "--machines"))
        return answer_for_list(invocation, machines);
    return answer_for_one(invocation, machines.count ? machines.items : &(NamedMachine){0});
}

static const Flag FLAGS[] = {
    {"--strict", NULL, "fail if no GPU variant fits, and don't fall back to the CPU"},
    {"--variant", "VARIANT", "take this one, whether it fits or not"},
    {"--file", "NAME", "count only the variants that have this file"},
    {"--machine", "TEXT", "answer for this machine: \"cpu=x86-64-v3 gpu=T4 driver=535\""},
    {"--machines", "FILE", "answer for each line of FILE, such as \"office: gpu=T4\""},
    {0},
};

const CliCommand SELECT_COMMAND = {
    .name = "select",
    .usage = "[DIR] [-- PROGRAM ARG...]",
    .summary = "Print the name of this machine's best variant in DIR, or run its program",
    .example = "archway select dist -- runner --help",
    .shared = FLAG_FOLDER | FLAG_JSON | FLAG_VERBOSE,
    .flags = FLAGS,
    .run = run,
};
