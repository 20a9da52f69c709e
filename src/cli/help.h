// --help.
#pragma once

#include "cli/cli.h"

#define HELP_PURPOSE "builds one source tree for every GPU and CPU it must run on"
#define HELP_LAUNCHER_SUMMARY "One cached compile, as with ccache"

// "archway build [VARIANT...]"
const char *help_usage(Arena *arena, const CliCommand *command);
// `asked` sends it to standard output, and not to standard error.
void help_print_overview(bool asked);
void help_print_command(Arena *arena, const CliCommand *command);
