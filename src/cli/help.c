// archway help [COMMAND]
#include "cli/help.h"

#include "cli/suggest.h"
#include "os/terminal.h"

#include <string.h>

enum {
    LINE_WIDTH = 80,
    SUMMARY_COLUMN = 15,
    FLAG_HELP_COLUMN = 28
};

typedef struct Page {
    Buffer text;
    bool colour;
} Page;

static void add_bold(Page *page, const char *text)
{
    buffer_format(&page->text, page->colour ? "\033[1m%s\033[0m" : "%s", text);
}

// The line so far reaches `margin`, where further lines start too.
static void add_wrapped(Page *page, const char *text, size_t margin)
{
    for (size_t column = margin; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        if (column > margin && column + 1 + length > LINE_WIDTH) {
            buffer_format(&page->text, "\n%*s", (int)margin, "");
            column = margin;
        }
        buffer_format(&page->text, "%s%.*s", column > margin ? " " : "", (int)length, text);
        column += (column > margin) + length;
        text += length;
    }
    buffer_add_char(&page->text, '\n');
}

static void add_row(Page *page, size_t indent, const char *term, const char *text, size_t margin)
{
    size_t end = indent + strlen(term);
    bool fits = end + 2 <= margin;
    buffer_format(&page->text, "%*s", (int)indent, "");
    add_bold(page, term);
    buffer_format(&page->text, "%s%*s", fits ? "" : "\n", (int)(fits ? margin - end : margin), "");
    add_wrapped(page, text, margin);
}

const char *help_usage(Arena *arena, const CliCommand *command)
{
    return str_format(arena, "archway %s%s%s", command->name, *command->usage ? " " : "",
                      command->usage);
}

void help_print_overview(bool asked)
{
    Page page = {.colour = asked && terminal_output_wants_colour()};
    buffer_add_text(&page.text, "Archway " HELP_PURPOSE ".\n\n");
    add_bold(&page, "usage:");
    buffer_add_text(&page.text, " archway COMMAND [FLAG...]\n"
                                "       archway COMPILER ARG...   " HELP_LAUNCHER_SUMMARY "\n\n");
    for (const CliCommand *const *command = CLI_COMMANDS; *command; command++)
        add_row(&page, 2, (*command)->name, (*command)->summary, SUMMARY_COLUMN);
    buffer_add_text(&page.text, "\n\"archway COMMAND --help\" has its flags and an example.\n");
    (asked ? terminal_write_output : terminal_write_message)(buffer_bytes(&page.text));
    buffer_free(&page.text);
}

void help_print_command(Arena *arena, const CliCommand *command)
{
    Page page = {.colour = terminal_output_wants_colour()};
    add_bold(&page, "usage:");
    buffer_format(&page.text, " %s\n\n", help_usage(arena, command));
    add_wrapped(
        &page,
        str_format(arena, "%s. %s", command->summary, command->details ? command->details : ""), 0);
    Options options = options_of(arena, command);
    buffer_add_text(&page.text, options.count ? "\n" : "");
    for (size_t i = 0; i < options.count; i++) {
        const char *spelling = option_spelling(arena, &options.items[i]);
        add_row(&page, str_starts(spelling, "--") ? 6 : 2, spelling, options.items[i].flag.help,
                FLAG_HELP_COLUMN);
    }
    buffer_add_char(&page.text, '\n');
    add_bold(&page, "example:");
    buffer_format(&page.text, " %s\n", command->example);
    terminal_write_output(buffer_bytes(&page.text));
    buffer_free(&page.text);
}

static int run_help(Invocation *invocation)
{
    if (!invocation->words.count) {
        help_print_overview(true);
        return EXIT_DONE;
    }
    const CliCommand *command = options_find_command(invocation->words.items[0]);
    if (command) {
        help_print_command(invocation->arena, command);
        return EXIT_DONE;
    }
    Error error;
    suggest_command(invocation->arena, invocation->words.items[0], &error);
    return cli_fail(&error);
}

const CliCommand HELP_COMMAND = {
    .name = "help",
    .usage = "[TOPIC]",
    .summary = "List the commands, or show the flags of one",
    .example = "archway help build",
    .reads_no_settings = true,
    .run = run_help,
};
