// What to say about a word that the command line has no place for. All return false.
#pragma once

#include "cli/options.h"

// `word` stands where a command should.
bool suggest_command(Arena *arena, const char *word, Error *error);
bool suggest_flag(Arena *arena, const CliCommand *command, const char *word, Error *error);
// `word`, which is NULL if it is missing, isn't among the `choices` that `taker` takes.
bool suggest_choice(Arena *arena, const char *taker, StrList choices, const char *word,
                    Error *error);
