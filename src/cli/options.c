#include "cli/options.h"

#include <string.h>

static const Option SHARED[] = {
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

Options options_of(Arena *arena, const CliCommand *command)
{
    Options options = {0};
    for (const Flag *flag = command->flags; flag && flag->name; flag++)
        VEC_PUSH(arena, &options, (Option){.flag = *flag});
    for (size_t i = 0; i < COUNT_OF(SHARED); i++)
        if (command->shared & SHARED[i].group)
            VEC_PUSH(arena, &options, SHARED[i]);
    return options;
}

const Option *options_find(Options options, const char *word, const char **attached)
{
    for (size_t i = 0; i < options.count; i++) {
        const Option *option = &options.items[i];
        const char *rest = str_after(word, option->flag.name);
        if (rest && (!*rest || *rest == '=')) {
            *attached = *rest ? rest + 1 : NULL;
            return option;
        }
        rest = option->letter ? str_after(word, option->letter) : NULL;
        if (rest && (!*rest || option->flag.value)) {
            *attached = *rest ? rest : NULL;
            return option;
        }
    }
    return NULL;
}

bool option_needs_value(const Option *option)
{
    return option->flag.value && *option->flag.value != '[';
}

const char *option_spelling(Arena *arena, const Option *option)
{
    const char *value = option->flag.value;
    const char *tail = !value                       ? ""
                       : option_needs_value(option) ? str_concat(arena, " ", value)
                                                    : str_concat(arena, "[=", value + 1);
    return str_format(arena, "%s%s%s%s", option->letter ? option->letter : "",
                      option->letter ? ", " : "", option->flag.name, tail);
}

StrList options_choices(Arena *arena, const char *placeholder)
{
    if (!placeholder || !strchr(placeholder, '|') ||
        placeholder[strspn(placeholder, "abcdefghijklmnopqrstuvwxyz0123456789-|")])
        return (StrList){0};
    return str_split(arena, placeholder, "|");
}

const char *options_word_placeholder(Arena *arena, const CliCommand *command, size_t index)
{
    StrList pieces = str_split(arena, str_replace(arena, command->usage, " | ", "|"), " []");
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = pieces.items[i];
        if (str_equal(piece, "--") || str_equal(piece, "FLAG..."))
            continue;
        if (piece[0] == '-')
            i++; // a flag and its value
        else if (str_ends(piece, "..."))
            return str_slice(arena, piece, strlen(piece) - strlen("..."));
        else if (index-- == 0)
            return piece;
    }
    return NULL;
}

const CliCommand *options_find_command(const char *name)
{
    for (const CliCommand *const *command = CLI_COMMANDS; *command; command++)
        if (str_equal(name, (*command)->name))
            return *command;
    return NULL;
}

StrList options_command_names(Arena *arena)
{
    StrList names = {0};
    for (const CliCommand *const *command = CLI_COMMANDS; *command; command++)
        strlist_push(arena, &names, (*command)->name);
    return names;
}
