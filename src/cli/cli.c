#include "cli/cli.h"

#include "os/env.h"
#include "os/folder.h"
#include "os/terminal.h"

#include <stdio.h>
#include <string.h>

typedef struct SharedRow {
    SharedFlag group;
    const char *letter;  // the short spelling, or NULL
    Flag flag;           // a value in brackets is optional, and must then follow "="
    const char *setting; // the setting it overrides, or NULL
} SharedRow;

static const SharedRow SHARED[] = {
    {FLAG_FOLDER, "-C", {"--directory", "DIR", "start in DIR"}, NULL},
    {FLAG_BUDGET, "-j", {"--jobs", "N", "use at most N cores"}, "jobs"},
    {FLAG_BUDGET, NULL, {"--memory", "SIZE", "use at most SIZE: 600M, 12G, 80%"}, "memory"},
    {FLAG_BUDGET,
     NULL,
     {"--time-limit", "SECONDS", "stop a step that takes longer, and try it once more"},
     "time_limit"},
    {FLAG_REUSE,
     NULL,
     {"--reproducible", NULL, "reuse device code only for identical input"},
     "reproducible"},
    {FLAG_REUSE,
     NULL,
     {"--verify", "[RATE]", "check hits, or that share of them, against the plain compiler"},
     "verify"},
    {FLAG_DRY_RUN, "-n", {"--dry-run", NULL, "show what would be done"}, NULL},
    {FLAG_KEEP_GOING, "-k", {"--keep-going", NULL, "after a failure, build all the rest"}, NULL},
    {FLAG_VERBOSE, "-v", {"--verbose", NULL, "say more"}, NULL},
    {FLAG_JSON, NULL, {"--json", NULL, "print the result as JSON"}, NULL},
};

typedef VEC(SharedRow) Rows;

static Rows rows_of(Arena *arena, const CliCommand *command)
{
    Rows rows = {0};
    for (const Flag *flag = command->flags; flag && flag->name; flag++)
        VEC_PUSH(arena, &rows, (SharedRow){.flag = *flag});
    for (size_t i = 0; i < COUNT_OF(SHARED); i++)
        if (command->shared & SHARED[i].group)
            VEC_PUSH(arena, &rows, SHARED[i]);
    return rows;
}

static void print_help(Arena *arena, const CliCommand *command, Rows rows)
{
    printf("usage: archway %s %s\n\n%s\n\n", command->name, command->usage, command->summary);
    for (size_t i = 0; i < rows.count; i++) {
        const SharedRow *row = &rows.items[i];
        const char *value = row->flag.value;
        const char *tail = !value          ? ""
                           : *value == '[' ? str_concat(arena, "[=", value + 1)
                                           : str_concat(arena, " ", value);
        printf("  %2s%s %-24s %s\n", row->letter ? row->letter : "", row->letter ? "," : " ",
               str_concat(arena, row->flag.name, tail), row->flag.help);
    }
    printf("\nexample: %s\n", command->example);
}

// Finds the row for "--name", "--name=VALUE", "-x" or "-xVALUE".
static const SharedRow *find_row(Rows rows, const char *word, const char **attached)
{
    for (size_t i = 0; i < rows.count; i++) {
        const SharedRow *row = &rows.items[i];
        const char *rest = str_after(word, row->flag.name);
        if (rest && (!*rest || *rest == '=')) {
            *attached = *rest ? rest + 1 : NULL;
            return row;
        }
        rest = row->letter ? str_after(word, row->letter) : NULL;
        if (rest && (!*rest || row->flag.value)) {
            *attached = *rest ? rest : NULL;
            return row;
        }
    }
    return NULL;
}

static bool refuse_flag(Arena *arena, const CliCommand *command, Rows rows, const char *word,
                        Error *error)
{
    StrList names = {0};
    for (size_t i = 0; i < rows.count; i++)
        strlist_push(arena, &names, rows.items[i].flag.name);
    strlist_push(arena, &names, NULL);
    const char *closest = str_closest(str_slice(arena, word, strcspn(word, "=")), names.items);
    error_usage(error, "%s has no flag %s", command->name, word);
    if (closest)
        return error_hint(error, "did you mean %s?", closest);
    return error_hint(error, "\"archway %s --help\" lists its flags", command->name);
}

static bool apply(Invocation *invocation, const SharedRow *row, const char *value, Error *error)
{
    if (row->setting)
        return settings_set(invocation->arena, &invocation->settings, row->setting,
                            value ? value : "1", error) ||
               error_prefix(error, "%s", row->letter ? row->letter : row->flag.name);
    invocation->json |= row->group == FLAG_JSON;
    invocation->dry_run |= row->group == FLAG_DRY_RUN;
    invocation->keep_going |= row->group == FLAG_KEEP_GOING;
    invocation->verbose |= row->group == FLAG_VERBOSE;
    if (row->group == FLAG_FOLDER && value) {
        error->usage = !folder_enter(value, error);
        env_set("PWD", folder_current(invocation->arena));
        return !error->usage;
    }
    if (!row->group)
        STRLIST_ADD(invocation->arena, &invocation->flags, row->flag.name, value ? value : "");
    return true;
}

static bool parse(Invocation *invocation, const CliCommand *command, StrList arguments, bool *help,
                  Error *error)
{
    Arena *arena = invocation->arena;
    Rows rows = rows_of(arena, command);
    bool flags_ended = false;
    for (size_t i = 0; i < arguments.count; i++) {
        const char *word = arguments.items[i];
        if (flags_ended || word[0] != '-' || !word[1]) {
            strlist_push(arena, &invocation->words, word);
            flags_ended |= command->wraps_command;
            continue;
        }
        flags_ended = str_equal(word, "--");
        *help = str_equal(word, "--help") || str_equal(word, "-h");
        if (*help)
            return true;
        if (flags_ended)
            continue;
        const char *value = NULL;
        const SharedRow *row = find_row(rows, word, &value);
        if (!row)
            return refuse_flag(arena, command, rows, word, error);
        if (value && !row->flag.value)
            return error_usage(error, "%s takes no value", row->flag.name);
        if (!value && row->flag.value && *row->flag.value != '[') {
            if (++i == arguments.count)
                return error_usage(error, "%s needs a value: %s %s", word, word, row->flag.value);
            value = arguments.items[i];
        }
        if (!apply(invocation, row, value, error))
            return false;
    }
    return true;
}

int cli_run(Arena *arena, const CliCommand *command, StrList arguments)
{
    Invocation invocation = {.arena = arena};
    Error error = {0};
    bool help = false;
    if (!settings_load(arena, &invocation.settings, &error) ||
        !parse(&invocation, command, arguments, &help, &error))
        return cli_fail(&error);
    if (!help)
        return command->run(&invocation);
    print_help(arena, command, rows_of(arena, command));
    return EXIT_DONE;
}

StrList invocation_values(const Invocation *invocation, const char *flag)
{
    StrList values = {0};
    for (size_t i = 0; i + 1 < invocation->flags.count; i += 2)
        if (str_equal(invocation->flags.items[i], flag))
            strlist_push(invocation->arena, &values, invocation->flags.items[i + 1]);
    return values;
}

bool invocation_has(const Invocation *invocation, const char *flag)
{
    return invocation_values(invocation, flag).count > 0;
}

// "FILE:LINE:COLUMN: ..." stays at the start of the line, where editors look for it.
static bool starts_with_position(const char *message)
{
    const char *colon = strchr(message, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits && colon[1 + digits] == ':';
}

int cli_fail(const Error *error)
{
    if (starts_with_position(error->message)) {
        terminal_write_message(bytes_of(error->message));
        terminal_write_message(bytes_of("\n"));
    } else {
        terminal_say("%s", error->message);
    }
    return error->usage ? EXIT_USAGE : EXIT_FAILED;
}
