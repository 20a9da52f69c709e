#include "cli/complete.h"

#include "base/path.h"
#include "cli/options.h"
#include "compiler/compile.h"
#include "manifest/manifest.h"

#include <stdio.h>
#include <string.h>

typedef struct Request {
    Arena *arena;
    const char *partial;
    const char *folder; // where -C leads
} Request;

static void offer(const Request *request, const char *word, const char *description)
{
    if (word && str_starts(word, request->partial))
        printf("%s\t%s\n", word, description);
}

static void offer_commands(const Request *request)
{
    for (const CliCommand *const *command = CLI_COMMANDS; *command; command++)
        offer(request, (*command)->name, (*command)->summary);
}

static void offer_variants(const Request *request)
{
    Manifest manifest;
    Error error;
    if (!manifest_load(request->arena, request->folder, &manifest, &error))
        return;
    for (size_t i = 0; i < manifest.variants.count; i++)
        offer(request, manifest.variants.items[i].name, manifest.variants.items[i].platform);
}

static void answer_value(const Request *request, const char *placeholder)
{
    static const char *const FILES[] = {"FILE", "PATH", "WHEEL", "PROGRAM", "ARG", NULL};
    StrList kinds = str_split(request->arena, placeholder ? placeholder : "", "|[:");
    for (size_t i = 0; i < kinds.count; i++) {
        if (str_among(kinds.items[i], FILES)) {
            puts("files");
            return;
        }
    }
    puts(strlist_has(kinds, "DIR") ? "folders" : "words");
    if (strlist_has(kinds, "VARIANT"))
        offer_variants(request);
    if (strlist_has(kinds, "TOPIC"))
        offer_commands(request);
    StrList choices = options_choices(request->arena, placeholder);
    for (size_t i = 0; i < choices.count; i++)
        offer(request, choices.items[i], "");
}

static void answer_flag(Request *request, Options options)
{
    const char *value = NULL;
    const Option *option = options_find(options, request->partial, &value);
    if (option && value && value[-1] == '=') {
        request->partial = value;
        answer_value(request, option->flag.value);
        return;
    }
    puts("words");
    for (size_t i = 0; i < options.count; i++) {
        offer(request, options.items[i].letter, options.items[i].flag.help);
        offer(request, options.items[i].flag.name, options.items[i].flag.help);
    }
    offer(request, "--help", "list the flags, with an example");
}

// Follows the words from `next` on as the parser would.
static void answer_command(Request *request, const CliCommand *command, StrList words, size_t next)
{
    Options options = options_of(request->arena, command);
    size_t plain_words = 0;
    bool flags_ended = false;
    for (; next < words.count; next++) {
        const char *word = words.items[next], *value = NULL;
        bool is_flag = !flags_ended && word[0] == '-', is_last = next + 1 == words.count;
        const char *placeholder = options_word_placeholder(request->arena, command, plain_words);
        if (!is_flag && placeholder && str_equal(placeholder, "COMMAND")) {
            printf("command %zu\n", next + 1);
            return;
        }
        if (is_last && is_flag)
            answer_flag(request, options);
        else if (is_last)
            answer_value(request, placeholder);
        plain_words += !is_flag;
        flags_ended |= str_equal(word, "--");
        const Option *option = is_flag && !is_last ? options_find(options, word, &value) : NULL;
        if (option && !value && option_needs_value(option)) {
            value = words.items[++next];
            if (next + 1 == words.count)
                answer_value(request, option->flag.value);
        }
        if (option && value && option->group == FLAG_FOLDER)
            request->folder = path_join(request->arena, request->folder, value);
    }
}

int complete_main(Arena *arena, StrList words)
{
    if (!words.count)
        return EXIT_USAGE;
    Request request = {arena, words.items[words.count - 1], "."};
    size_t first = words.count > 1 && str_equal(words.items[0], "-C") ? 2 : 0;
    if (first)
        request.folder = words.items[1];
    if (first == words.count) {
        puts("folders");
    } else if (first + 1 == words.count) {
        puts("words");
        offer_commands(&request);
        if (request.partial[0] == '-') {
            offer(&request, "--help", "list the commands");
            offer(&request, "--version", "print the version");
        }
    } else if (options_find_command(words.items[first])) {
        answer_command(&request, options_find_command(words.items[first]), words, first + 1);
    } else {
        puts(compiler_family(words.items[0]) == COMPILER_NONE ? "words" : "command 1");
    }
    return EXIT_DONE;
}
