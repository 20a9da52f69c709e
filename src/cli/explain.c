// archway explain [FILE]
#include "report/explain.h"
#include "cli/last_journal.h"
#include "os/folder.h"
#include "os/terminal.h"

static int run_explain(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Error error;
    StrList words = invocation->words;
    if (words.count > 1 || (words.count && !*words.items[0])) {
        error_usage(&error, "explain takes the name of one file, or nothing");
        return cli_fail(&error);
    }
    Explanation explanation = {.folder = folder_current(arena),
                               .file = words.count ? words.items[0] : NULL};
    const char *journal = last_journal_find(invocation, &explanation.is_build, &error);
    if (!journal || !explain_journal(arena, journal, &explanation, &error))
        return cli_fail(&error);
    Buffer out = {0};
    if (invocation->json)
        explain_json(arena, &explanation, &out);
    else
        explain_text(arena, &explanation, invocation->verbose, &out);
    terminal_write_output(buffer_bytes(&out));
    buffer_free(&out);
    return EXIT_DONE;
}

const CliCommand EXPLAIN_COMMAND = {
    .name = "explain",
    .usage = "[FILE]",
    .summary = "Say why each step of the last build or run ran",
    .details = "Steps are grouped by the header, flag, variable or tool that changed. FILE is a "
               "source, an output, a header or a nested target's name. -v lists every step.",
    .example = "archway explain src/kernel.cu",
    .shared = FLAG_FOLDER | FLAG_JSON | FLAG_VERBOSE,
    .run = run_explain,
};
