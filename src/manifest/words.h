// Checks of single words, whichever variants they turn out to apply to.
#pragma once

#include "manifest/rules.h"

// Checks the rule's value and brings it to one spelling. A "!pattern" becomes an exclusion, and a
// -std= flag becomes its language's `std:`.
bool word_tidy(Loader *loader, const char *key, Rule *rule);
// Refuses "a, b" written as one string, where the comma would become part of a name.
bool words_check_commas(Words words, const char *key, Error *error);
// Refuses what isn't NAME=VALUE.
bool word_check_variable(Word word, Error *error);
// Brings yes, ON and their like to "true" or "false".
bool word_tidy_switch(Arena *arena, const char *key, Word *word, Error *error);
// Whether a variant's or target's name is safe as a file name. `what` says which it is.
bool word_check_name(Word name, const char *what, Error *error);
