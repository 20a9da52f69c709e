// archway COMPILER ARG...
#include "base/interception.h"
#include "cli/cli.h"
#include "compiler/compile.h"
#include "format/flag_filter.h"
#include "format/quoting.h"
#include "os/env.h"
#include "os/terminal.h"
#include "remote/helper.h"
#include "run/nested_compile.h"
#include "toolchain/programs.h"

enum {
    EXIT_NOT_FOUND = 127
};

static int become_compiler(Arena *arena, StrList arguments)
{
    Command command = {.arguments = arguments};
    STRLIST_ADD(arena, &command.environment, INSIDE_VARIABLE "=1");
    Error error;
    process_replace(&command, &error);
    cli_fail(&error);
    return EXIT_NOT_FOUND;
}

typedef struct Ending {
    const Settings *settings;
    int status;
} Ending;

static void report(void *context, const Step *step)
{
    Ending *ending = context;
    ending->status = step_succeeded(step)  ? EXIT_DONE
                     : step->result.status ? step->result.status
                                           : EXIT_FAILED;
    nested_compile_log(step);
    terminal_write_output(buffer_bytes(&step->result.output));
    terminal_write_message(buffer_bytes(&step->result.messages));
    if (step->note && !ending->settings->journal) // `run` says it once, at the end
        terminal_say("%s", step->note);
}

static int compile(const Settings *settings, StrList arguments)
{
    Ending ending = {settings, EXIT_FAILED};
    process_catch_stop_signals();
    helper_act_as_launcher();
    Engine *engine = engine_new(&(EngineOptions){
        .settings = settings,
        .journal_path = settings->journal,
        .on_finished = report,
        .context = &ending,
    });
    Step *step = compile_add(engine, &(CompileRequest){
                                         .arguments = arguments,
                                         .base_folders = settings->base_folders,
                                         .colour = terminal_wants_colour(),
                                     });
    nested_compile_label(step);
    engine_run(engine);
    engine_free(engine);
    if (process_stop_signal())
        process_die_of(process_stop_signal());
    return ending.status;
}

static bool remove_flags(Arena *arena, StrList *arguments, Error *error)
{
    static const char *const VARIABLES[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND",
                                            NULL};
    const char *patterns = env_get(REMOVE_FLAGS_VARIABLE);
    Settings settings;
    if (!patterns)
        return true;
    if (!settings_load(arena, &settings, error))
        return false;
    FlagFilter filter = {split_response_file(arena, patterns), settings.cache};
    for (const char *const *name = VARIABLES; *name; name++) {
        const char *text = env_get(*name);
        if (text && !flag_filter_text(arena, &filter, &text, error))
            return false;
        if (text != env_get(*name))
            env_set(*name, text);
    }
    return flag_filter_command(arena, &filter, arguments, error);
}

int launcher_main(Arena *arena, StrList arguments)
{
    const char *compiler = program_find(arena, arguments.items[0], env_get("PATH"));
    if (!compiler) {
        terminal_say("can't find the compiler %s\n  install it, or give its full path",
                     arguments.items[0]);
        return EXIT_NOT_FOUND;
    }
    arguments.items[0] = compiler;
    Error error;
    if (!remove_flags(arena, &arguments, &error))
        return cli_fail(&error);
    if (env_get(INSIDE_VARIABLE) || compile_is_query(arguments))
        return become_compiler(arena, arguments);
    Settings settings;
    if (!settings_load(arena, &settings, &error) ||
        !nested_compile_admit(arena, &arguments, &error))
        return cli_fail(&error);
    return settings.disabled ? become_compiler(arena, arguments) : compile(&settings, arguments);
}
