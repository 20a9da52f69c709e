// A target's compile commands. All that sources have in common is worked out once a language.
#include "base/path.h"
#include "build/platform.h"
#include "build/rocm.h"
#include "build/source_archs.h"
#include "build/target.h"
#include "os/env.h"
#include "toolchain/nvcc_quoting.h"

#include <string.h>

#define DEFAULT_OPTIMISATION "-O3"

static bool any_starts(StrList flags, const char *prefix)
{
    for (size_t i = 0; i < flags.count; i++)
        if (str_starts(flags.items[i], prefix))
            return true;
    return false;
}

// The flags that Archway adds of its own accord, which `remove_flags:` can take away too.
static StrList default_flags(const TargetContext *context, bool optimise, bool position_independent)
{
    StrList flags = {0};
    if (optimise)
        strlist_push(context->arena, &flags, DEFAULT_OPTIMISATION);
    if (position_independent && !context->variant->platform->windows)
        strlist_push(context->arena, &flags, "-fPIC");
    return manifest_remove_flags(context->arena, flags, context->target->remove_flags);
}

static void add_toolkit_headers(const TargetContext *context, StrList *command)
{
    if (context->variant->rocm)
        rocm_add_host_flags(context, command);
    const CudaToolkit *toolkit = context->variant->toolkit;
    // CPATH is searched before system folders, and may name another toolkit.
    const char *option = env_get_changed(context->target->environment, "CPATH") ? "-I" : "-isystem";
    for (size_t i = 0; toolkit && i < toolkit->include_folders.count; i++)
        if (!str_equal(toolkit->include_folders.items[i], "/usr/include"))
            STRLIST_ADD(context->arena, command, option, toolkit->include_folders.items[i]);
}

void target_add_settings(Arena *arena, const CompileSettings *settings, StrList *command)
{
    for (size_t i = 0; i < settings->defines.count; i++)
        strlist_push(arena, command, str_concat(arena, "-D", settings->defines.items[i]));
    for (size_t i = 0; i < settings->include.count; i++)
        strlist_push(
            arena, command,
            str_concat(arena, "-I", target_safe_path(arena, settings->include.items[i].text)));
    strlist_extend(arena, command, settings->flags);
}

static bool host_command(const TargetContext *context, Language language, bool position_independent,
                         StrList *command, Error *error)
{
    Arena *arena = context->arena;
    const CompileSettings *settings = &context->target->compile[language];
    if (!target_tool(context, language == LANGUAGE_C ? HOST_CC : HOST_CXX, command, error))
        return false;

    bool optimise = !any_starts(settings->flags, "-O") && !any_starts(*command, "-O");
    strlist_extend(arena, command, default_flags(context, optimise, position_independent));
    target_add_settings(arena, settings, command);
    add_toolkit_headers(context, command);
    return true;
}

static void add_host_flags(Arena *arena, StrList *command, StrList flags)
{
    for (size_t i = 0; i < flags.count; i++)
        STRLIST_ADD(arena, command, "-Xcompiler", nvcc_quote_host_flag(arena, flags.items[i]));
}

// nvcc has no way to quote a folder after -I. Those given to the host compiler come first, so
// one awkward name takes them all that way.
static void add_nvcc_includes(Arena *arena, StrList *command, Words folders)
{
    StrList flags = {0};
    bool plain = true;
    for (size_t i = 0; i < folders.count; i++) {
        strlist_push(arena, &flags,
                     str_concat(arena, "-I", target_safe_path(arena, folders.items[i].text)));
        plain &= nvcc_text_is_plain(folders.items[i].text);
    }
    if (plain)
        strlist_extend(arena, command, flags);
    else
        add_host_flags(arena, command, flags);
}

bool target_nvcc(const TargetContext *context, StrList *command, const char **host_compiler,
                 Error *error)
{
    Arena *arena = context->arena;
    StrList host;
    if (!target_tool(context, HOST_CUDA_CXX, &host, error))
        return false;

    *host_compiler = host.items[0];
    *command = (StrList){0};
    STRLIST_ADD(arena, command, context->variant->toolkit->nvcc, "-ccbin", host.items[0]);
    strlist_extend(arena, command, target_nvcc_platform_flags(context));
    add_host_flags(arena, command, (StrList){.items = host.items + 1, .count = host.count - 1});
    return true;
}

// For host code: nvcc optimises device code in any case.
static bool nvcc_sets_optimisation(const TargetContext *context)
{
    static const char *const DEVICE_OPTIONS[] = {"-Xptxas", "--ptxas-options", "-Xcicc", "-Ofc",
                                                 NULL};
    StrList flags = context->target->compile[LANGUAGE_CUDA].flags;
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (str_starts_any(flag, DEVICE_OPTIONS))
            i += str_among(flag, DEVICE_OPTIONS); // its value is the next word
        else if (str_starts(flag, "-O") || str_starts(flag, "--optimize") || strstr(flag, "=-O") ||
                 strstr(flag, ",-O"))
            return true;
    }
    return any_starts(context->target->cuda_host_flags, "-O");
}

static bool nvcc_command(const TargetContext *context, bool position_independent, StrList *command,
                         Error *error)
{
    Arena *arena = context->arena;
    const Target *target = context->target;
    const CompileSettings *settings = &target->compile[LANGUAGE_CUDA];
    const char *host_compiler;
    if (!target_nvcc(context, command, &host_compiler, error))
        return false;

    strlist_extend(arena, command, arch_list_compile_flags(arena, &context->variant->archs));
    if (target->relocatable)
        strlist_push(arena, command, "-rdc=true");
    strlist_extend(arena, command, default_flags(context, !nvcc_sets_optimisation(context), false));
    add_host_flags(arena, command, default_flags(context, false, position_independent));
    add_host_flags(arena, command, target->cuda_host_flags);
    for (size_t i = 0; i < settings->defines.count; i++)
        strlist_push(arena, command,
                     str_concat(arena, "-D", nvcc_quote_define(arena, settings->defines.items[i])));
    add_nvcc_includes(arena, command, settings->include);
    nvcc_take_host_compiler(arena, settings->flags, command);
    return true;
}

static bool check_include_folders(const TargetContext *context, Language language, Error *error)
{
    Words folders = context->target->compile[language].include;
    for (size_t i = 0; i < folders.count; i++) {
        if (!file_is_folder(folders.items[i].text)) {
            manifest_error(error, folders.items[i].at, "%s: there is no folder \"%s\"",
                           context->target->name, folders.items[i].text);
            return error_hint(error, "paths start from the folder of " MANIFEST_NAME);
        }
    }
    return true;
}

static bool plan_compiler(const TargetContext *context, Language language,
                          bool position_independent, Error *error)
{
    StrList *command = &context->own->compilers[language];
    if (!check_include_folders(context, language, error))
        return false;
    if (language == LANGUAGE_CUDA && context->variant->rocm) {
        bool optimise = !any_starts(context->target->compile[language].flags, "-O") &&
                        !any_starts(context->target->cuda_host_flags, "-O");
        return rocm_plan_compiler(context, default_flags(context, optimise, position_independent),
                                  command, error);
    }
    bool found = language == LANGUAGE_CUDA
                     ? nvcc_command(context, position_independent, command, error)
                     : host_command(context, language, position_independent, command, error);
    return (found && target_remove_flags(context, command, error)) ||
           error_prefix(error, "%s", context->variant->variant->name);
}

static bool check_cuda_source(const TargetContext *context, const Compile *compile, Error *error)
{
    if (context->variant->rocm)
        return rocm_check_source(context, compile, error);
    char character = nvcc_unusable_character(compile->object);
    if (!character)
        character = nvcc_unusable_character(compile->source.path);
    if (!character)
        return true;
    manifest_error(error, context->target->at,
                   "%s: nvcc can't compile %s, because of the %c in its path",
                   context->target->name, compile->source.path, character);
    return error_hint(error, "rename it");
}

// `prefix` is the target's folder for objects, with a final slash.
static const char *object_path(Arena *arena, const char *prefix, const char *source)
{
    if (path_is_absolute(source) || str_starts(source, "../")) {
        DigestText folder = digest_text(digest_of(bytes_of(path_folder(arena, source))));
        return str_format(arena, "%s.outside/%.16s/%s.o", prefix, folder.hex, path_name(source));
    }
    size_t prefix_size = strlen(prefix), source_size = strlen(source);
    char *path = arena_alloc(arena, prefix_size + source_size + sizeof ".o");
    memcpy(mempcpy(mempcpy(path, prefix, prefix_size), source, source_size), ".o", sizeof ".o");
    return path;
}

static StrList compile_arguments(Arena *arena, StrList common, const Compile *compile)
{
    enum {
        MOST_OWN_ARGUMENTS = 6
    };
    StrList arguments = {.count = common.count, .capacity = common.count + MOST_OWN_ARGUMENTS};
    arguments.items = ARENA_ARRAY(arena, const char *, arguments.capacity);
    memcpy((void *)arguments.items, (const void *)common.items,
           common.count * sizeof(const char *));
    if (compile->source.language == LANGUAGE_CUDA && !str_ends(compile->source.path, ".cu") &&
        !str_equal(common.items[common.count - 1], "hip"))
        STRLIST_ADD(arena, &arguments, "-x", "cu");
    STRLIST_ADD(arena, &arguments, "-c", target_safe_path(arena, compile->source.path), "-o",
                compile->object);
    return arguments;
}

bool target_plan_compiles(const TargetContext *context, bool position_independent, Error *error)
{
    Arena *arena = context->arena;
    Plan *plan = context->plan;
    TargetPlan *own = context->own;
    Sources sources = {0};
    if (!manifest_sources(arena, &plan->finder, &plan->manifest, context->variant->variant,
                          context->target, &sources, error))
        return false;

    const char *prefix = str_concat(arena, own->folder, "/objects/");
    for (size_t i = 0; i < sources.count; i++) {
        Compile compile = {.source = sources.items[i]};
        Language language = compile.source.language;
        if (!own->compilers[language].count &&
            !plan_compiler(context, language, position_independent, error))
            return false;
        compile.object = object_path(arena, prefix, compile.source.path);
        if (language == LANGUAGE_CUDA && !check_cuda_source(context, &compile, error))
            return false;
        compile.arguments = compile_arguments(arena, own->compilers[language], &compile);
        VEC_PUSH(arena, &own->compiles, compile);
    }
    return source_archs_plan(context, error);
}
