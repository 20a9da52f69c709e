// archway clean
#include "build/build.h"
#include "cli/cli.h"
#include "os/terminal.h"

static int run_clean(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Error error;
    StrList removed = {0};
    if (!build_clean(arena, invocation->dry_run, &removed, &error))
        return cli_fail(&error);

    if (invocation->dry_run || invocation->verbose)
        for (size_t i = 0; i < removed.count; i++)
            terminal_write_output(bytes_of(str_concat(arena, removed.items[i], "\n")));
    if (!removed.count)
        terminal_say("nothing to clean");
    return EXIT_DONE;
}

const CliCommand CLEAN_COMMAND = {
    .name = "clean",
    .usage = "",
    .summary = "Remove what builds wrote in this project; the cache stays",
    .example = "archway clean --dry-run",
    .shared = FLAG_FOLDER | FLAG_DRY_RUN | FLAG_VERBOSE,
    .run = run_clean,
};
