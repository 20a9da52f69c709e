// archway merge
#include "dist/merge.h"
#include "base/units.h"
#include "cli/cli.h"
#include "format/json_text.h"
#include "os/terminal.h"

enum {
    MERGE_JSON_VERSION = 1
};

static StrList names_in(Arena *arena, const DistIndex *index)
{
    StrList names = {0};
    for (size_t i = 0; i < index->variants.count; i++)
        strlist_push(arena, &names, index->variants.items[i].name);
    return names;
}

static void print_result(const Invocation *invocation, const Merged *merged)
{
    Buffer out = {0};
    if (invocation->json) {
        json_t *platforms = json_object();
        for (size_t i = 0; i < merged->indexes.count; i++)
            json_object_set_new(
                platforms, merged->indexes.items[i].platform,
                json_of_texts(names_in(invocation->arena, &merged->indexes.items[i])));
        json_add_line(&out,
                      json_pack("{s:i, s:o, s:o, s:I, s:I, s:o}", "version", MERGE_JSON_VERSION,
                                "platforms", platforms, "copied", json_of_texts(merged->copied),
                                "bytes", (json_int_t)merged->copied_bytes, "repeats",
                                (json_int_t)merged->repeats, "warnings",
                                json_of_texts(merged->warnings)));
    } else if (invocation->dry_run || invocation->verbose) {
        for (size_t i = 0; i < merged->copied.count; i++)
            buffer_format(&out, "%s\n", merged->copied.items[i]);
    }
    terminal_write_output(buffer_bytes(&out));
    buffer_free(&out);
}

static int run_merge(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    MergeRequest request = {.inputs = invocation->words,
                            .output = invocation_value(invocation, "-o", ""),
                            .skip = invocation_values(invocation, "--skip"),
                            .dry_run = invocation->dry_run};
    Error error;
    if (!request.inputs.count || !*request.output) {
        error_usage(&error, "merge needs dist folders, and a folder to join them in");
        error_hint(&error, "as in \"%s\"", MERGE_COMMAND.example);
        return cli_fail(&error);
    }
    Merged merged;
    if (!dist_merge(arena, &request, &merged, &error))
        return cli_fail(&error);

    print_result(invocation, &merged);
    for (size_t i = 0; i < merged.warnings.count; i++)
        terminal_say("warning: %s", merged.warnings.items[i]);
    StrList names = {0};
    for (size_t i = 0; i < merged.indexes.count; i++)
        strlist_extend(arena, &names, names_in(arena, &merged.indexes.items[i]));
    terminal_say("%s %s %s (%zu new file%s, %s)", request.output,
                 request.dry_run ? "would have" : "has",
                 names.count ? strlist_join(arena, names, ", ") : "no variant", merged.copied.count,
                 merged.copied.count == 1 ? "" : "s", size_text(arena, merged.copied_bytes));
    return EXIT_DONE;
}

static const Flag FLAGS[] = {
    {"-o", "DIR", "the folder to write; what it holds already stays"},
    {"--skip", "VARIANT", "leave this variant out of the inputs"},
    {0},
};

const CliCommand MERGE_COMMAND = {
    .name = "merge",
    .usage = "DIR... -o DIR",
    .summary = "Join dist/ folders built in separate stages or on separate machines",
    .example = "archway merge from-amd64 from-arm64 -o dist",
    .shared = FLAG_FOLDER | FLAG_JSON | FLAG_DRY_RUN | FLAG_VERBOSE,
    .flags = FLAGS,
    .run = run_merge,
};
