// nvcc -dlink: nvlink and fatbinary for each architecture, then a host compile of a small stub.
#include "base/path.h"
#include "compiler/link_step.h"
#include "format/quoting.h"
#include "os/env.h"
#include "toolchain/nvcc_quoting.h"

#include <string.h>

static const char *const VARIABLES[] = {"NVCC_PREPEND_FLAGS",
                                        "NVCC_APPEND_FLAGS",
                                        "NVLINK_FLAGS",
                                        "LIBRARIES",
                                        "INCLUDES",
                                        "SYSTEM_INCLUDES",
                                        "CPATH",
                                        "CPLUS_INCLUDE_PATH",
                                        "COMPILER_PATH",
                                        "GCC_EXEC_PREFIX",
                                        "CCC_OVERRIDE_OPTIONS",
                                        NULL};

static const char *const TOOLKIT_PROGRAMS[] = {"nvcc", "nvcc.profile", "nvlink", "fatbinary", NULL};
static const char *const HOST_PROGRAMS[] = {"cc1plus", "as", NULL};

// These keep files that a hit would lose, or bring in flags that aren't looked at here.
static const char *const UNTRACEABLE_PREFIXES[] = {"-keep",        "--keep", "-save-temps",
                                                   "--save-temps", "-optf",  "--options-file",
                                                   "-time",        "--time", NULL};

void link_device_prepare(Step *step)
{
    const Link *link = step->context;
    link_key_variables(step, VARIABLES);
    strlist_push(step_arena(step), &step->inputs, link->request.host_compiler);
    link_key_program(step, "as");
}

static StrList all_flags(Arena *arena, const LinkRequest *request)
{
    StrList flags = {0};
    strlist_extend(arena, &flags, request->arguments);
    for (const char *const *name = VARIABLES; *name; name++) {
        const char *value = env_get_changed(request->environment, *name);
        if (value && (str_ends(*name, "_FLAGS") || str_equal(*name, "LIBRARIES")))
            strlist_extend(arena, &flags, split_response_file(arena, value));
    }
    return link_argument_pieces(arena, flags);
}

// The values of -L or -l, attached or apart.
static StrList values_of(Arena *arena, StrList flags, const char *option)
{
    StrList values = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *value = str_after(flags.items[i], option);
        if (value && !*value && i + 1 < flags.count)
            value = flags.items[i + 1];
        if (value)
            strlist_push_unique(arena, &values, value);
    }
    return values;
}

// nvlink reads only archives.
static void report_libraries(LinkFacts *facts, const CudaToolkit *toolkit, StrList flags)
{
    Arena *arena = facts->arena;
    StrList folders = values_of(arena, flags, "-L");
    strlist_extend(arena, &folders, toolkit->stub_folders);
    strlist_extend(arena, &folders, toolkit->library_folders);
    StrList names = values_of(arena, flags, "-l");
    strlist_push(arena, &names, "cudadevrt");
    for (size_t i = 0; i < names.count; i++)
        link_facts_search(
            facts, folders,
            (const char *const[]){str_format(arena, "lib%s.a", names.items[i]), NULL});
}

// The stub is compiled with -I., so a header in the project's top folder would win.
static void report_shadowing_headers(LinkFacts *facts, StrList headers)
{
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = NULL;
        for (const char *at = headers.items[i]; (at = strstr(at, "/include/")); at++)
            name = at + strlen("/include/");
        if (name)
            witness_lookup(facts->witness, ".", name);
    }
}

static void report_facts(Step *step)
{
    const Link *link = step->context;
    const CudaToolkit *toolkit = link->request.toolkit;
    LinkFacts facts = link_facts_start(step);
    Arena *arena = facts.arena;

    for (const char *const *name = TOOLKIT_PROGRAMS; *name; name++)
        link_facts_path(&facts, path_join(arena, toolkit->programs, *name));
    StrList flags = all_flags(arena, &link->request);
    link_facts_from_arguments(&facts, flags);
    report_libraries(&facts, toolkit, flags);

    StrList headers = {0};
    bool complete = link_facts_from_depfile(&facts, link->depfile, &headers);
    report_shadowing_headers(&facts, headers);
    complete &= link_facts_from_driver(&facts, buffer_bytes(&link->search_folders->result.output),
                                       HOST_PROGRAMS);
    for (size_t i = 0; i < flags.count; i++) {
        complete &= !str_starts_any(flags.items[i], UNTRACEABLE_PREFIXES);
        if (str_ends(flags.items[i], "lto")) {
            link_facts_path(&facts, path_join(arena, toolkit->top, "nvvm/lib64/libnvvm.so"));
            link_facts_path(&facts, path_join(arena, toolkit->top, "nvvm/lib64/libnvvm.so.4"));
            link_facts_path(&facts, path_join(arena, toolkit->top, "lib/libnvvm.so.4"));
        }
    }
    link_facts_finish(step, &facts, complete);
}

static void run_nvcc(Step *step)
{
    Link *link = step->context;
    Arena *arena = step_arena(step);
    link->depfile = path_join(arena, link->scratch, "inputs.d");
    StrList watching = {0};
    STRLIST_ADD(arena, &watching, "-Xcompiler", "-MD", "-Xcompiler",
                nvcc_quote_host_flag(arena, str_concat(arena, "-MF", link->depfile)));
    step->ran = report_facts;
    link_set_command(step, watching);
}

void link_device_start(Step *step)
{
    Link *link = step->context;
    StrList driver = {0};
    strlist_push(step_arena(step), &driver, link->request.host_compiler);
    link->search_folders = link_ask(step, driver, "-print-search-dirs", run_nvcc);
}
