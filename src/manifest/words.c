#include "manifest/words.h"

#include "manifest/flags.h"
#include "manifest/glob.h"
#include "manifest/values.h"
#include "manifest/variables.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 100
};

bool word_check_name(Word name, const char *what, Error *error)
{
    bool safe = *name.text && !strchr(".-", *name.text) && strlen(name.text) <= LONGEST_NAME;
    for (const unsigned char *c = (const unsigned char *)name.text; *c; c++)
        safe = safe && (isalnum(*c) || *c >= 0x80 || strchr("_-.+", *c));
    if (safe)
        return true;
    manifest_error(error, name.at, "\"%s\" can't be a %s's name, which is used for files",
                   name.text, what);
    return error_hint(error, "use up to %d letters, digits and _ - . +, with no . or - first",
                      LONGEST_NAME);
}

bool words_check_commas(Words words, const char *key, Error *error)
{
    for (size_t i = 0; i < words.count; i++) {
        if (!str_ends(words.items[i].text, ",") && !str_ends(words.items[i].text, ";"))
            continue;
        manifest_error(error, words.items[i].at, "\"%s\" ends in a separator", words.items[i].text);
        return error_hint(error, "write \"%s: [a, b]\" or \"%s: a b\"", key, key);
    }
    return true;
}

static size_t identifier_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (unsigned char)text[length] >= 0x80)
        length++;
    return isdigit((unsigned char)text[0]) ? 0 : length;
}

static void drop_prefix(Word *word, const char *prefix)
{
    const char *rest = str_after(word->text, prefix);
    if (rest && *rest)
        word->text = rest;
}

static bool check_define(Word word, Error *error)
{
    size_t length = identifier_length(word.text);
    if (length && strchr("=(", word.text[length]) && !strchr(word.text, '\n'))
        return true;
    manifest_error(error, word.at, "\"%s\" is not a define", word.text);
    return error_hint(error, "write NAME or NAME=VALUE, on one line");
}

bool word_check_variable(Word word, Error *error)
{
    size_t length = identifier_length(word.text);
    if (length && word.text[length] == '=')
        return true;
    manifest_error(error, word.at, "\"%s\" doesn't set an environment variable", word.text);
    return error_hint(error, "write \"env: {NAME: value}\"; an empty value is \"\"");
}

static bool check_own_variable(Word word, Error *error)
{
    if (word_check_variable(word, NULL))
        return true;
    manifest_error(error, word.at, "\"%s\" doesn't set a variable", word.text);
    return error_hint(error, "write \"vars: {name: value}\"; an empty value is \"\"");
}

static bool check_library(Word word, Error *error)
{
    if (word.text[0] != '-')
        return true;
    manifest_error(error, word.at, "\"%s\" is a flag, not a library", word.text);
    return error_hint(error, "move it to \"link_flags:\"");
}

static bool check_pattern(Loader *loader, Word word)
{
    if (!strchr(word.text, '{'))
        return true;
    Arena scratch = {0};
    StrList alternatives = {0};
    Error cause;
    bool ok = glob_alternatives(&scratch, word.text, &alternatives, &cause) ||
              manifest_error(loader->error, word.at, "%s", cause.message);
    arena_free(&scratch);
    return ok && loader_spend(loader, alternatives.count * strlen(word.text) / 8, word.at);
}

bool word_tidy_switch(Arena *arena, const char *key, Word *word, Error *error)
{
    static const char *const on[] = {"true", "yes", "on", "1", NULL};
    static const char *const off[] = {"false", "no", "off", "0", NULL};
    const char *lower = value_lower_case(arena, word->text);
    if (!str_among(lower, on) && !str_among(lower, off))
        return manifest_error(error, word->at, "\"%s\" takes true or false, not \"%s\"", key,
                              word->text);
    word->text = str_among(lower, on) ? "true" : "false";
    return true;
}

// Gives what follows -std=. Years aren't checked, so that a later standard works.
static bool tidy_standard(Arena *arena, Rule *rule, Error *error)
{
    bool is_c = rule->section == SECTION_C;
    const char *text = value_lower_case(arena, rule->value.text);
    if (isdigit((unsigned char)text[0]))
        text = str_concat(arena, is_c ? "c" : "c++", text);
    const char *year = str_after(text, is_c ? "c" : "c++");
    if (!year && rule->section != SECTION_DEVICE)
        year = str_after(text, is_c ? "gnu" : "gnu++");
    if (year && isdigit((unsigned char)year[0]) && isalnum((unsigned char)year[1]) && !year[2]) {
        rule->value.text = text;
        return true;
    }
    manifest_error(error, rule->value.at, "\"%s\" is not a %s standard", rule->value.text,
                   is_c ? "C" : "C++");
    if (rule->section == SECTION_DEVICE)
        return error_hint(error, "write it like 17 or c++20");
    return error_hint(error, "write it like %s",
                      is_c ? "11, c17 or gnu11" : "17, c++20 or gnu++17");
}

// A standard means nothing to the other language, and nvcc must be told it directly.
static void route_standard(Rule *rule)
{
    const char *standard = str_after(rule->value.text, "-std=");
    if (!standard)
        return;
    if (rule->section == SECTION_ALL)
        rule->section = strstr(standard, "++") ? SECTION_CXX : SECTION_C;
    rule->field = FIELD_STD;
    rule->value.text = standard;
}

static void drop_prefixes(Rule *rule)
{
    if (rule->field == FIELD_SOURCES && rule->value.text[0] == '!')
        rule->field = FIELD_EXCLUDE;
    if (rule->field == FIELD_EXCLUDE)
        drop_prefix(&rule->value, "!");
    else if (rule->field == FIELD_DEFINES)
        drop_prefix(&rule->value, "-D");
    else if (rule->field == FIELD_INCLUDE)
        drop_prefix(&rule->value, "-I");
    else if (rule->field == FIELD_LINK)
        drop_prefix(&rule->value, "-l");
}

bool word_tidy(Loader *loader, const char *key, Rule *rule)
{
    Arena *arena = loader->arena;
    Error *error = loader->error;
    if (!*rule->value.text) {
        manifest_error(error, rule->value.at, "\"%s\" has an empty item", key);
        return error_hint(error, "remove it");
    }
    drop_prefixes(rule);
    // Any variant will do to see the word's shape.
    Word sample = rule->value;
    if (!variables_sample(loader, false, &sample))
        return false;
    switch (rule->field) {
    case FIELD_SOURCES:
    case FIELD_EXCLUDE:
        return check_pattern(loader, sample);
    case FIELD_DEFINES:
        return check_define(sample, error);
    case FIELD_ENV:
        return word_check_variable(sample, error) && flag_check(sample, false, error);
    case FIELD_VARS:
        return check_own_variable(sample, error);
    case FIELD_LINK:
        return check_library(sample, error);
    case FIELD_FLAGS:
        route_standard(rule);
        return flag_check(sample, rule->section == SECTION_DEVICE, error);
    case FIELD_LINK_FLAGS:
    case FIELD_DEVICE_LINK_FLAGS:
        return flag_check(sample, rule->field == FIELD_DEVICE_LINK_FLAGS, error);
    case FIELD_STD:
        return tidy_standard(arena, rule, error);
    case FIELD_RDC:
        return word_tidy_switch(arena, key, &rule->value, error);
    default:
        return true;
    }
}
