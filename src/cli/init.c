// archway init
#include "generate/init.h"

#include "cli/cli.h"
#include "manifest/manifest.h"
#include "os/file.h"
#include "os/process.h"
#include "os/terminal.h"
#include "os/writer.h"

static InitKind kind_asked(const Invocation *invocation)
{
    const char *kind = invocation_value(invocation, "--kind", "");
    return str_equal(kind, "sources") ? INIT_SOURCES
           : str_equal(kind, "cmake") ? INIT_CMAKE
           : str_equal(kind, "wheel") ? INIT_WHEEL
                                      : INIT_GUESS;
}

static bool check_absent(Error *error)
{
    static const char *const NAMES[] = {MANIFEST_NAME, "archway.yml"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (file_link_info(NAMES[i]).type == FILE_ABSENT)
            continue;
        error_usage(error, "%s is already there, and stays as it is", NAMES[i]);
        return error_hint(error, "\"archway init --dry-run\" prints what would be written");
    }
    return true;
}

// Fails if the file has appeared meanwhile.
static bool write_new(const char *text, Error *error)
{
    Writer writer = writer_open(MANIFEST_NAME);
    bool created = !writer.failure;
    writer_add(&writer, bytes_of(text));
    if (writer_close(&writer, error))
        return true;
    if (created)
        file_remove(MANIFEST_NAME);
    return false;
}

static int run_init(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Error error;
    FirstManifest first;
    process_catch_stop_signals();
    bool composed =
        (invocation->dry_run || check_absent(&error)) &&
        init_compose(arena, &invocation->settings, kind_asked(invocation), &first, &error);
    if (process_stop_signal())
        process_die_of(process_stop_signal());
    if (!composed || (!invocation->dry_run && !write_new(first.text, &error)))
        return cli_fail(&error);
    for (size_t i = 0; i < first.warnings.count; i++)
        terminal_say("%s", first.warnings.items[i]);
    if (invocation->dry_run)
        terminal_write_output(bytes_of(first.text));
    else
        terminal_say("wrote " MANIFEST_NAME
                     " for %s: %s\n  look it over, then run \"archway build\"",
                     first.subject, strlist_join(arena, first.variants, ", "));
    return EXIT_DONE;
}

static const Flag FLAGS[] = {
    {"--kind", "sources|cmake|wheel", "take the folder as this, whatever else it holds"},
    {0},
};

const CliCommand INIT_COMMAND = {
    .name = "init",
    .usage = "",
    .summary = "Write a first archway.yaml for this folder",
    .details = "It reads plain sources, a CMake project or a Python package, and adds a variant "
               "for each installed toolkit that the code is for. It never overwrites.",
    .example = "archway init && archway build",
    .shared = FLAG_FOLDER | FLAG_DRY_RUN,
    .flags = FLAGS,
    .run = run_init,
};
