#include "base/units.h"
#include "cli/cli.h"
#include "cli/inspect_output.h"
#include "os/terminal.h"

const char *inspected_kind(const InspectedFile *file)
{
    static const char *const kinds[] = {
        [BINARY_OBJECT] = "object", [BINARY_PROGRAM] = "program", [BINARY_LIBRARY] = "library"};
    return file->facts.format == BINARY_NONE ? "device code" : kinds[file->facts.kind];
}

static bool read_gates(const Invocation *invocation, Gates *gates, Error *error)
{
    StrList lists = invocation_values(invocation, "--require");
    for (size_t i = 0; i < lists.count; i++)
        if (!wanted_parse(invocation->arena, lists.items[i], &gates->gpus, error))
            return error_prefix(error, "--require");
    StrList drivers = invocation_values(invocation, "--driver");
    for (size_t i = 0; i < drivers.count; i++)
        if (!driver_parse(drivers.items[i], &gates->driver, error))
            return error_prefix(error, "--driver");
    StrList sizes = invocation_values(invocation, "--max-size");
    for (size_t i = 0; i < sizes.count; i++) {
        if (!size_parse(sizes.items[i], &gates->max_size) || !gates->max_size) {
            error_usage(error, "--max-size: \"%s\" is not a size", sizes.items[i]);
            return error_hint(error, "write it like 100M or 1.5G");
        }
    }
    if (invocation->words.count)
        return true;
    error_usage(error, "inspect needs a file, folder or wheel");
    return error_hint(error, "after a build, try \"archway inspect dist\"");
}

// Names come from the files, so their control characters must not reach a terminal.
static void make_printable(Buffer *text)
{
    for (size_t i = 0; i < text->size; i++)
        if (((unsigned char)text->data[i] < ' ' && text->data[i] != '\n') || text->data[i] == 0x7f)
            text->data[i] = '?';
}

static void say_all(StrList messages)
{
    Buffer text = {0};
    for (size_t i = 0; i < messages.count; i++)
        buffer_format(&text, "archway: %s\n", messages.items[i]);
    make_printable(&text);
    terminal_write_message(buffer_bytes(&text));
    buffer_free(&text);
}

static int run(Invocation *invocation)
{
    Gates gates = {0};
    Error error = {0};
    if (!read_gates(invocation, &gates, &error))
        return cli_fail(&error);
    Report report;
    report_make(invocation->arena, invocation->words, &gates, &report);

    Buffer out = {0};
    if (invocation->json) {
        inspect_write_json(invocation->arena, &report, &out);
    } else {
        inspect_write_text(invocation->arena, &report, invocation->verbose, &out);
        make_printable(&out);
    }
    terminal_write_output(buffer_bytes(&out));
    buffer_free(&out);
    say_all(report.inspection.problems);
    if (report.inspection.files.count || !report.inspection.problems.count)
        say_all(report.failures);
    return report.inspection.problems.count || report.failures.count ? EXIT_FAILED : EXIT_DONE;
}

static const Flag FLAGS[] = {
    {"--require", "LIST", "fail unless it runs on these: 80,90 or H100 or gfx1100"},
    {"--driver", "V", "judge with this NVIDIA driver, and fail if it is too old: 550 or 12.4"},
    {"--max-size", "SIZE", "fail if a PATH is larger"},
    {0},
};

const CliCommand INSPECT_COMMAND = {
    .name = "inspect",
    .usage = "PATH...",
    .summary = "Show which GPUs, drivers and systems a file, folder or wheel runs on",
    .example = "archway inspect dist --require T4,A100,H100 --driver 550",
    .shared = FLAG_FOLDER | FLAG_JSON | FLAG_VERBOSE,
    .flags = FLAGS,
    .run = run,
};
