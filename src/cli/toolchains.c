// archway toolchains
#include "cli/cli.h"
#include "cli/toolchains_json.h"
#include "format/quoting.h"
#include "os/terminal.h"

#include <string.h>

enum {
    LINE_WIDTH = 100,
    DETAIL_INDENT = 18
};

static void add_detail(Buffer *out, const char *label, const char *text)
{
    buffer_format(out, "    %-*s%s\n", DETAIL_INDENT - 4, label, text);
}

static void add_words(Arena *arena, Buffer *out, const char *label, StrList words)
{
    const char *line = "";
    for (size_t i = 0; i < words.count; i++) {
        if (*line && DETAIL_INDENT + strlen(line) + 1 + strlen(words.items[i]) > LINE_WIDTH) {
            add_detail(out, label, line);
            label = line = "";
        }
        line = str_format(arena, "%s%s%s", line, *line ? " " : "", words.items[i]);
    }
    add_detail(out, label, line);
}

static void add_heading(Buffer *out, const char *name, size_t count, const char *advice)
{
    buffer_format(out, "%s%s\n", out->size ? "\n" : "", name);
    if (!count)
        buffer_format(out, "  none found; %s\n", advice);
}

// Returns whether it can be used.
static bool add_entry(Buffer *out, const char *version, const char *path, const char *remark,
                      const char *problem)
{
    buffer_format(out, "  %-*s%s", DETAIL_INDENT - 2, problem ? "can't be used" : version, path);
    if (remark)
        buffer_format(out, "  (%s)", remark);
    buffer_add_char(out, '\n');
    if (problem)
        add_detail(out, "", problem);
    return !problem;
}

static void add_cuda(Arena *arena, Buffer *out, const CudaEntry *entry)
{
    const CudaToolkit *toolkit = &entry->toolkit;
    if (!add_entry(out, toolkit->release, toolkit->nvcc, toolkit->origin, toolkit->problem))
        return;
    add_words(arena, out, "archs", toolchains_cuda_archs(arena, toolkit));
    for (size_t i = 0; i < entry->platforms.count; i++) {
        const CudaPlatform *platform = &entry->platforms.items[i];
        const char *host = platform->host_compiler;
        add_detail(out, platform->jetpack ? "JetPack" : platform->platform->name,
                   host ? str_concat(arena, "with ", host) : "can't be built");
        if (platform->refusal)
            add_detail(out, "", platform->refusal);
        if (platform->hint && !host)
            add_detail(out, "", platform->hint);
    }
}

static void add_rocm(Arena *arena, Buffer *out, const RocmToolkit *toolkit)
{
    if (!add_entry(out, toolkit->release, toolkit->compiler, toolkit->origin, toolkit->problem))
        return;
    add_words(arena, out, "archs", toolkit->support.processors);
    add_detail(out, "clang", toolkit->clang_release);
    if (toolkit->bitcode)
        add_detail(out, "bitcode", toolkit->bitcode);
}

static void add_compiler(Arena *arena, Buffer *out, const HostCompiler *compiler)
{
    const char *command = quote_command(arena, compiler->command);
    if (compiler->problem)
        add_entry(out, NULL, command, NULL, compiler->problem);
    else
        add_entry(out, str_format(arena, "%s %s", compiler->family, compiler->version), command,
                  compiler->platform ? compiler->platform->name : compiler->triple, NULL);
}

static void add_platform(Arena *arena, Buffer *out, const PlatformEntry *entry)
{
    const char *compilers = entry->problem
                                ? entry->problem
                                : str_format(arena, "%s, %s", quote_command(arena, entry->c),
                                             quote_command(arena, entry->cxx));
    add_entry(out, entry->platform->name, compilers,
              platform_is_cross(entry->platform) ? NULL : "this machine", NULL);
}

static void print_text(Arena *arena, const Inventory *inventory)
{
    static const char ADVICE[] = "install it, or name its folder in ARCHWAY_TOOLCHAINS";
    Buffer out = {0};
    add_heading(&out, "Platforms", inventory->platforms.count, ADVICE);
    for (size_t i = 0; i < inventory->platforms.count; i++)
        add_platform(arena, &out, &inventory->platforms.items[i]);
    add_heading(&out, "CUDA", inventory->cuda.count, ADVICE);
    for (size_t i = 0; i < inventory->cuda.count; i++)
        add_cuda(arena, &out, &inventory->cuda.items[i]);
    add_heading(&out, "ROCm", inventory->rocm.count, ADVICE);
    for (size_t i = 0; i < inventory->rocm.count; i++)
        add_rocm(arena, &out, &inventory->rocm.items[i]);
    add_heading(&out, "C and C++", inventory->compilers.count, "install g++ or clang");
    for (size_t i = 0; i < inventory->compilers.count; i++)
        add_compiler(arena, &out, &inventory->compilers.items[i]);
    add_heading(&out, "Go", inventory->go.count, ADVICE);
    for (size_t i = 0; i < inventory->go.count; i++) {
        const GoInstallation *go = &inventory->go.items[i];
        add_entry(&out, go->version, go->program, NULL, go->problem);
    }
    terminal_write_output(buffer_bytes(&out));
    buffer_free(&out);
}

static int run_toolchains(Invocation *invocation)
{
    process_catch_stop_signals();
    Inventory inventory = inventory_take(invocation->arena, &invocation->settings);
    if (process_stop_signal())
        process_die_of(process_stop_signal());
    else if (invocation->json)
        toolchains_json_print(invocation->arena, &inventory);
    else
        print_text(invocation->arena, &inventory);
    return EXIT_DONE;
}

const CliCommand TOOLCHAINS_COMMAND = {
    .name = "toolchains",
    .usage = "",
    .summary = "List the compilers and toolkits that were found, and what each can build",
    .example = "ARCHWAY_TOOLCHAINS=~/envs/cuda12 archway toolchains",
    .shared = FLAG_FOLDER | FLAG_BUDGET | FLAG_JSON,
    .run = run_toolchains,
};
