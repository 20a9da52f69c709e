#include "base/path.h"
#include "cli/cli.h"
#include "compiler/compile.h"
#include "remote/helper.h"
#include "toolchain/programs.h"

#include <stdio.h>

static const CliCommand *const COMMANDS[] = {
    &BUILD_COMMAND,      &RUN_COMMAND,   &INSPECT_COMMAND, &BUNDLE_COMMAND, &PACKAGE_COMMAND,
    &TOOLCHAINS_COMMAND, &LINKS_COMMAND, &CACHE_COMMAND,   &CLEAN_COMMAND,
};

static void print_overview(FILE *stream)
{
    fputs("Archway builds one source tree for every GPU and CPU it must run on.\n\n"
          "usage: archway COMMAND [FLAG...]\n"
          "       archway COMPILER ARG...     one cached compile, as with ccache\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-12s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\n\"archway COMMAND --help\" lists a command's flags.\n", stream);
}

static int refuse_word(Arena *arena, const char *word)
{
    StrList names = {0};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        strlist_push(arena, &names, COMMANDS[i]->name);
    strlist_push(arena, &names, NULL);
    const char *closest = str_closest(word, names.items);
    Error error = {0};
    error_usage(&error, "\"%s\" is neither a command nor a compiler", word);
    if (closest)
        error_hint(&error, "did you mean \"archway %s\"?", closest);
    else
        error_hint(&error, "\"archway --help\" lists the commands");
    return cli_fail(&error);
}

static StrList from(StrList list, size_t first)
{
    return (StrList){list.items + first, list.count - first, list.count - first};
}

// `archway -C DIR build` is `archway build -C DIR`.
static void move_command_first(StrList arguments)
{
    if (arguments.count >= 3 && str_equal(arguments.items[0], "-C")) {
        const char *command = arguments.items[2];
        arguments.items[2] = arguments.items[1];
        arguments.items[1] = arguments.items[0];
        arguments.items[0] = command;
    }
}

static int dispatch(Arena *arena, StrList arguments)
{
    if (arguments.count && compiler_family(arguments.items[0]) != COMPILER_NONE) {
        arguments.items[0] = path_name(arguments.items[0]); // we are a link by that name
        return launcher_main(arena, arguments);
    }
    if (arguments.count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    arguments = from(arguments, 1);
    while (arguments.count > 1 && program_is_named_launcher(arguments.items[0]))
        arguments = from(arguments, 1);
    move_command_first(arguments);
    const char *word = arguments.items[0];
    if (str_equal(word, "help") && arguments.count == 2) {
        word = arguments.items[1];
        arguments.items[1] = "--help";
    } else if (str_among(word, (const char *const[]){"help", "--help", "-h", NULL})) {
        print_overview(stdout);
        return EXIT_DONE;
    } else if (str_equal(word, "--version")) {
        puts("archway " ARCHWAY_VERSION);
        return EXIT_DONE;
    } else if (compiler_family(word) != COMPILER_NONE) {
        return launcher_main(arena, arguments);
    }
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (str_equal(word, COMMANDS[i]->name))
            return cli_run(arena, COMMANDS[i], from(arguments, 1));
    return refuse_word(arena, word);
}

int main(int argc, char **argv)
{
    Arena arena = {0};
    int status = dispatch(&arena, (StrList){(const char **)argv, (size_t)argc, (size_t)argc});
    helper_finish();
    arena_free(&arena);
    return status;
}
