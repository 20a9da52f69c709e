// A link through gcc or clang. Only GNU ld says what it looked for in vain, so only its results
// are cached. Other linkers list what they read, which is enough to know when to link again.
#include "base/path.h"
#include "compiler/link_step.h"

static const char *const VARIABLES[] = {
    "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",      "LD_LIBRARY_PATH",   "LD_RUN_PATH",
    "LDEMULATION",  "GNUTARGET",     "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH", NULL};

static const char *const DRIVER_PROGRAMS[] = {"collect2", "real-ld",          "collect-ld",  "ld",
                                              "ld.bfd",   "liblto_plugin.so", "lto-wrapper", NULL};

// With these the linker prints something for the user, or writes a second file, or the driver
// reads a file that it searches for. A hit would lose the former and can't vouch for the latter.
static const char *const UNTRACEABLE_PREFIXES[] = {
    "-Map",    "--Map",       "--print-",     "--cref",       "--trace",           "--verbose",
    "--stats", "-save-temps", "--save-temps", "--out-implib", "--dependency-file", "-specs",
    "--specs", "--config",    "-plugin",      "--plugin",     "-print-",           NULL};
static const char *const UNTRACEABLE_FLAGS[] = {"-M", "-t", "-v", "-V", "-y", NULL};

static const char *linker_name(Arena *arena, const LinkRequest *request)
{
    const char *name = "ld";
    const StrList lists[] = {request->tool, request->arguments};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i].count; j++) {
            const char *flavour = str_after(lists[i].items[j], "-fuse-ld=");
            if (flavour)
                name = str_concat(arena, "ld.", flavour);
        }
    }
    return name;
}

void link_host_prepare(Step *step)
{
    const Link *link = step->context;
    link_key_variables(step, VARIABLES);
    Arena *arena = step_arena(step);
    const char *linker = linker_name(arena, &link->request);
    link_key_program(step, linker);
    // clang looks for another platform's linker under that platform's name.
    for (size_t i = 0; i < link->request.tool.count; i++) {
        const char *triple = str_after(link->request.tool.items[i], "--target=");
        if (triple)
            link_key_program(step, str_format(arena, "%s-%s", triple, linker));
    }
}

// The driver with its flags, which can choose another linker or other folders.
static StrList driver_command(Arena *arena, const Link *link)
{
    const LinkRequest *request = &link->request;
    StrList command = {0};
    strlist_extend(arena, &command, request->tool);
    size_t next_input = 0;
    for (size_t i = 0; i < request->arguments.count; i++) {
        const char *argument = request->arguments.items[i];
        if (next_input < request->inputs.count &&
            str_equal(argument, request->inputs.items[next_input]))
            next_input++;
        else
            strlist_push(arena, &command, argument);
    }
    STRLIST_ADD(arena, &command, "-o", path_join(arena, link->scratch, "unused"));
    return command;
}

static bool can_trace(Arena *arena, const Link *link)
{
    // collect2 prints its own help first.
    const Buffer *help = &link->linker_help->result.output;
    if (!str_starts(buffer_text(help), "GNU ld ") && !bytes_find(buffer_bytes(help), "\nGNU ld "))
        return false;
    StrList pieces = link_argument_pieces(arena, driver_command(arena, link));
    for (size_t i = 0; i < pieces.count; i++)
        if (str_starts_any(pieces.items[i], UNTRACEABLE_PREFIXES) ||
            str_among(pieces.items[i], UNTRACEABLE_FLAGS))
            return false;
    return true;
}

static void report_facts(Step *step)
{
    const Link *link = step->context;
    LinkFacts facts = link_facts_start(step);
    bool complete =
        link->traced && link_facts_from_trace(&facts, buffer_bytes(&step->result.output));
    StrList listed = {0};
    if (link->depfile)
        link_facts_from_depfile(&facts, link->depfile, &listed);
    complete &= link_facts_from_driver(&facts, buffer_bytes(&link->search_folders->result.output),
                                       DRIVER_PROGRAMS);
    // Link-time optimisation runs a compiler and an assembler, which report nothing.
    link_facts_finish(step, &facts, complete && !facts.optimised);
}

static void drop_trace(Step *step)
{
    const Link *link = step->context;
    if (link->traced)
        buffer_clear(&step->result.output);
}

static void after_link(Step *step)
{
    report_facts(step);
    drop_trace(step);
}

static void run_linker(Step *step)
{
    Link *link = step->context;
    Arena *arena = step_arena(step);
    StrList watching = {0};
    link->traced = can_trace(arena, link);
    if (link->traced) {
        strlist_push(arena, &watching, "-Wl,--verbose");
    } else if (bytes_find(buffer_bytes(&link->linker_help->result.output), "--dependency-file")) {
        link->depfile = path_join(arena, link->scratch, "inputs.d");
        STRLIST_ADD(arena, &watching, "-Xlinker",
                    str_concat(arena, "--dependency-file=", link->depfile));
    }
    step->ran = after_link;
    step->finished = drop_trace; // after a failure too
    link_set_command(step, watching);
}

void link_host_start(Step *step)
{
    Link *link = step->context;
    StrList driver = driver_command(step_arena(step), link);
    link->search_folders = link_ask(step, driver, "-print-search-dirs", run_linker);
    link->linker_help = link_ask(step, driver, "-Wl,-v,--help", run_linker);
}
