// A command's flags, its own and the shared ones, and what its usage line says of its words.
// The parser, the help, the completions and the manual all read the table through this.
#pragma once

#include "cli/cli.h"

typedef struct Option {
    SharedFlag group;    // 0 for one of the command's own
    const char *letter;  // the short spelling, or NULL
    Flag flag;           // a value in brackets is optional, and must then follow "="
    const char *setting; // the setting it overrides, or NULL
} Option;

typedef VEC(Option) Options;

Options options_of(Arena *arena, const CliCommand *command);
// Finds "--name", "--name=VALUE", "-x" or "-xVALUE". `attached` gets the VALUE, or NULL.
const Option *options_find(Options options, const char *word, const char **attached);
// Whether the next word is its value, unless one is attached.
bool option_needs_value(const Option *option);
// "-j, --jobs N"
const char *option_spelling(Arena *arena, const Option *option);

// The words of a placeholder such as "tar|wheel". None for one such as "DIR".
StrList options_choices(Arena *arena, const char *placeholder);
// The placeholder of the command's word number `index`, from its usage line, or NULL.
const char *options_word_placeholder(Arena *arena, const CliCommand *command, size_t index);

// NULL if there is none.
const CliCommand *options_find_command(const char *name);
StrList options_command_names(Arena *arena);
