#include "toolchain/compiler_probe.h"

#include "toolchain/probe.h"

typedef struct Probe {
    Arena *arena;
    HostCompiler *compiler;
    Step *macros, *machine;
} Probe;

static const char *version_from(Arena *arena, Bytes macros, const char *const names[3])
{
    StrList numbers = {0};
    for (size_t i = 0; i < 3; i++)
        strlist_push(arena, &numbers,
                     probe_line(arena, macros, str_format(arena, "#define %s ", names[i])));
    return *numbers.items[0] ? strlist_join(arena, numbers, ".") : NULL;
}

static void gather_answers(Step *step)
{
    static const char *const CLANG[] = {"__clang_major__", "__clang_minor__",
                                        "__clang_patchlevel__"};
    static const char *const GCC[] = {"__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"};
    const Probe *probe = step->context;
    if (!probe_part_succeeded(step, probe->macros) || !probe_part_succeeded(step, probe->machine))
        return;
    Arena *arena = step_arena(step);
    Bytes macros = buffer_bytes(&probe->macros->result.output);
    const char *clang = version_from(arena, macros, CLANG), *gcc = version_from(arena, macros, GCC);
    if (!clang && !gcc) {
        step_fail(step, "it is neither gcc nor clang");
        return;
    }
    buffer_format(&step->result.output, "family=%s\nversion=%s\ntriple=%s\n",
                  clang ? "clang" : "gcc", clang ? clang : gcc,
                  probe_line(arena, buffer_bytes(&probe->machine->result.output), ""));
}

static void ask_compiler(Step *step)
{
    Probe *probe = step->context;
    StrList command = probe->compiler->command;
    probe->macros =
        probe_ask(step, command, (const char *const[]){"-dM", "-E", "-x", "c", "/dev/null", NULL},
                  gather_answers);
    probe->machine =
        probe_ask(step, command, (const char *const[]){"-dumpmachine", NULL}, gather_answers);
}

static void finish(Step *step)
{
    const Probe *probe = step->context;
    HostCompiler *compiler = probe->compiler;
    if (!step_succeeded(step)) {
        compiler->problem = probe_problem(probe->arena, step);
        return;
    }
    Bytes answer = buffer_bytes(&step->result.output);
    compiler->family = probe_line(probe->arena, answer, "family=");
    compiler->version = probe_line(probe->arena, answer, "version=");
    compiler->triple = probe_line(probe->arena, answer, "triple=");
    compiler->platform = platform_of_triple(compiler->triple);
}

void compiler_probe_add(Engine *engine, Arena *arena, HostCompiler *compiler)
{
    Step *step = probe_add(engine, "compiler 1", compiler->command);
    step->context = arena_copy(arena, &(Probe){arena, .compiler = compiler}, sizeof(Probe));
    step->missed = ask_compiler;
    step->finished = finish;
}
