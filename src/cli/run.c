// archway run -- COMMAND
#include "run/run.h"
#include "cli/cli.h"
#include "os/file.h"
#include "os/foreground.h"
#include "os/terminal.h"
#include "run/outcome.h"

#include <string.h>

static const Flag FLAGS[] = {
    {"--base-dir", "DIR", "key paths under DIR relatively; may be repeated (default: the project)"},
    {"--no-base-dir", NULL, "keep every path absolute, so that only this folder hits"},
    {"--summary", "FILE", "also write the summary to FILE, as JSON"},
    {0},
};

static bool apply_base_folders(Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    StrList folders = invocation_values(invocation, "--base-dir");
    if (invocation_has(invocation, "--no-base-dir")) {
        if (folders.count)
            return error_usage(error, "--base-dir and --no-base-dir contradict each other");
        return settings_set(arena, &invocation->settings, "base_dir", "none", error);
    }
    for (size_t i = 0; i < folders.count; i++)
        if (!*folders.items[i] || strchr(folders.items[i], ':'))
            return error_usage(error, "--base-dir: expected one folder with no colon, not \"%s\"",
                               folders.items[i]);
    return !folders.count ||
           settings_set(arena, &invocation->settings, "base_dir", strlist_join(arena, folders, ":"),
                        error) ||
           error_prefix(error, "--base-dir");
}

static bool report(const Invocation *invocation, const RunResult *result, Error *error)
{
    Buffer text = {0}, json = {0};
    outcome_text(invocation->arena, result, &invocation->settings, &text);
    terminal_write_message(buffer_bytes(&text));
    outcome_json(result, &invocation->settings, &json);
    if (invocation->json) {
        terminal_write_output(bytes_of("\n")); // the command may have left a line open
        terminal_write_output(buffer_bytes(&json));
    }
    StrList files = invocation_values(invocation, "--summary");
    bool written =
        !files.count || file_write(files.items[files.count - 1], buffer_bytes(&json), error);
    buffer_free(&text);
    buffer_free(&json);
    return written;
}

static int run(Invocation *invocation)
{
    Error error;
    if (!invocation->words.count) {
        error_usage(&error, "run: no command to run");
        error_hint(&error, "for example: archway run -- cmake --build build");
        return cli_fail(&error);
    }
    if (!apply_base_folders(invocation, &error))
        return cli_fail(&error);
    RunResult result;
    if (!run_command(invocation->arena, &invocation->settings, invocation->words, &result,
                     &error)) {
        cli_fail(&error);
        return result.process.status;
    }
    int own_status = report(invocation, &result, &error) ? EXIT_DONE : cli_fail(&error);
    if (result.process.signal)
        foreground_die_of(result.process.signal);
    if (result.process.status)
        return result.process.status;
    return result.summary.different.count ? EXIT_FAILED : own_status;
}

const CliCommand RUN_COMMAND = {
    .name = "run",
    .usage = "[FLAG...] -- COMMAND...",
    .summary = "Run an existing build under the cache and the memory budget",
    .example = "archway run -- cmake --build build",
    .shared = FLAG_FOLDER | FLAG_BUDGET | FLAG_JSON | FLAG_REUSE,
    .flags = FLAGS,
    .wraps_command = true,
    .run = run,
};
