#include "run/nested_compile.h"

#include "base/interception.h"
#include "base/path.h"
#include "compiler/compile.h"
#include "format/quoting.h"
#include "gpu/amd_target.h"
#include "gpu/arch_list.h"
#include "os/env.h"
#include "os/folder.h"

#include <string.h>

// A compile's list beside the variant's.
typedef struct Comparison {
    const char *source; // NULL: it compiles no device code
    StrList words;      // empty: the compiler's default
    bool lacks;         // some of the variant's code
} Comparison;

static void add_words(Arena *arena, StrList *words, const char *text)
{
    if (text)
        strlist_extend(arena, words, split_response_file(arena, text));
}

// The arguments, with those in response files.
static StrList all_words(Arena *arena, StrList arguments)
{
    StrList words = {0};
    for (size_t i = 1; i < arguments.count; i++) {
        const char *word = arguments.items[i];
        const char *file = word[0] == '@' ? word + 1 : str_after(word, "--options-file=");
        if ((str_equal(word, "--options-file") || str_equal(word, "-optf")) &&
            i + 1 < arguments.count)
            file = arguments.items[++i];
        Buffer text = {0};
        if (file && file_read(file, &text, NULL))
            add_words(arena, &words, buffer_text(&text));
        else
            strlist_push(arena, &words, word);
        buffer_free(&text);
    }
    return words;
}

// The source of a command that makes an object with device code, or NULL.
static const char *device_source(StrList words, bool any_cu, const char *language)
{
    static const char *const COMPILES[] = {"-c", "--compile", "-dc", "--device-c", "-dw", NULL};
    static const char *const HOST[] = {".c", ".cc", ".cpp", ".cxx", NULL};
    const char *source = NULL;
    bool compiles = false, device = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *ending = path_extension(word);
        compiles |= str_among(word, COMPILES);
        device |= i && str_equal(words.items[i - 1], "-x") && str_equal(word, language);
        bool by_name = str_equal(ending, ".hip") || (any_cu && str_equal(ending, ".cu"));
        if (word[0] != '-' && (by_name || str_equal(ending, ".cu") || str_among(ending, HOST))) {
            source = word;
            device |= by_name;
        }
    }
    return compiles && device ? source : NULL;
}

static const char *arch_options(Arena *arena, StrList words)
{
    static const char *const OPTIONS[] = {
        "-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code", NULL};
    StrList found = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!str_among(str_slice(arena, word, strcspn(word, "=")), OPTIONS))
            continue;
        strlist_push(arena, &found, word);
        if (!strchr(word, '=') && i + 1 < words.count)
            strlist_push(arena, &found, words.items[++i]);
    }
    return strlist_join(arena, found, " ");
}

static bool has_code(const ArchList *list, CudaImage wanted)
{
    for (size_t i = 0; i < list->images.count; i++)
        if (list->images.items[i].code == wanted.code &&
            cuda_arch_compare(list->images.items[i].arch, wanted.arch) == 0)
            return true;
    return false;
}

static Comparison compare_cuda(Arena *arena, StrList words, const char *expected)
{
    add_words(arena, &words, env_get("NVCC_PREPEND_FLAGS"));
    add_words(arena, &words, env_get("NVCC_APPEND_FLAGS"));
    ArchList wanted = {0}, actual = {0};
    size_t fault;
    Error unread; // then nvcc has the last word
    if (!arch_list_parse(arena, &wanted, expected, 0, &fault, &unread) ||
        !arch_list_parse(arena, &actual, arch_options(arena, words), 0, &fault, &unread))
        return (Comparison){0};
    Comparison result = {device_source(words, true, "cu"), arch_list_words(arena, &actual), false};
    for (size_t i = 0; i < actual.sets.count; i++)
        strlist_push(arena, &result.words, actual.sets.items[i].name);
    for (size_t i = 0; i < wanted.images.count; i++)
        result.lacks |= !has_code(&actual, wanted.images.items[i]);
    return result;
}

static Comparison compare_hip(Arena *arena, StrList words, bool hipcc, const char *expected)
{
    static const char *const OPTIONS[] = {
        "--offload-arch=", "--amdgpu-target=", "--cuda-gpu-arch=", NULL};
    Comparison result = {.source = device_source(words, hipcc, "hip")};
    AmdTargets actual = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (!str_starts_any(words.items[i], OPTIONS))
            continue;
        StrList names = str_split(arena, strchr(words.items[i], '=') + 1, ",");
        for (size_t j = 0; j < names.count; j++) {
            AmdTarget target;
            if (amd_target_parse(arena, names.items[j], &target, NULL))
                amd_targets_add(arena, &actual, target);
        }
    }
    for (size_t i = 0; i < actual.count; i++)
        strlist_push(arena, &result.words, amd_target_text(arena, actual.items[i]));
    StrList wanted = str_split(arena, expected, " ");
    for (size_t i = 0; i < wanted.count; i++)
        result.lacks |= !strlist_has(result.words, wanted.items[i]);
    return result;
}

static void append_to_log(Bytes entries)
{
    const char *log = env_get(NESTED_LOG_VARIABLE);
    if (log && entries.size)
        file_append(log, entries, NULL);
}

static bool check_archs(Arena *arena, CompilerFamily family, StrList words, Error *error)
{
    const char *expected = env_get(NESTED_ARCHS_VARIABLE);
    if (!expected || str_starts(expected, "gfx") == (family == COMPILER_NVCC))
        return true;
    Comparison found = family == COMPILER_NVCC
                           ? compare_cuda(arena, words, expected)
                           : compare_hip(arena, words, family == COMPILER_HIPCC, expected);
    const char *actual =
        found.words.count ? strlist_join(arena, found.words, " ") : "the compiler's default";
    if (!found.source || str_equal(actual, expected))
        return true;
    const char *report =
        str_format(arena,
                   "the project changed the architectures of %s\n"
                   "  the variant %s has: %s\n  this compile has: %s",
                   found.source, env_get(NESTED_VARIANT_VARIABLE), expected, actual);
    if (found.lacks && !env_get(NESTED_OWN_ARCHS_VARIABLE)) {
        error_set(error, "%s", report);
        return error_hint(error,
                          "give the list to the project's own option, make \"archs:\" agree, "
                          "or allow this with \"own_archs: true\"");
    }
    const char *remark = str_format(arena, "archs %s\n%s", actual, report);
    append_to_log((Bytes){remark, strlen(remark) + 1});
    return true;
}

static bool refuse_native(StrList words, const char *variant, Error *error)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (str_starts(word, "-D") ||
            (!strstr(word, "-march=native") && !strstr(word, "-mcpu=native")))
            continue;
        error_set(error, "\"%s\" would tie the variant %s to the machine that builds it", word,
                  variant);
        return error_hint(error, "switch off the project's option for it, or drop it with "
                                 "\"remove_flags:\", and name the features under \"cpu:\"");
    }
    return true;
}

// They are in CFLAGS too, but many projects overwrite that. They go first, so that a file's own
// flags still win.
static void add_cpu_flags(Arena *arena, CompilerFamily family, StrList words, StrList *arguments)
{
    const char *wanted = env_get(NESTED_CPU_VARIABLE);
    StrList flags = str_split(arena, wanted ? wanted : "", " "), result = {0};
    strlist_push(arena, &result, arguments->items[0]);
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag =
            str_concat(arena, family == COMPILER_NVCC ? "-Xcompiler=" : "", flags.items[i]);
        if (!strlist_has(words, flag))
            strlist_push(arena, &result, flag);
    }
    strlist_extend(arena, &result,
                   (StrList){.items = arguments->items + 1, .count = arguments->count - 1});
    *arguments = result;
}

bool nested_compile_admit(Arena *arena, StrList *arguments, Error *error)
{
    const char *variant = env_get(NESTED_VARIANT_VARIABLE);
    if (!variant)
        return true;
    CompilerFamily family = compiler_family(arguments->items[0]);
    StrList words = all_words(arena, *arguments);
    add_cpu_flags(arena, family, words, arguments);
    return refuse_native(words, variant, error) && check_archs(arena, family, words, error);
}

void nested_compile_label(Step *step)
{
    step->variant = env_get(NESTED_VARIANT_VARIABLE);
}

void nested_compile_log(const Step *step)
{
    if (!env_get(NESTED_LOG_VARIABLE))
        return;
    Arena arena = {0};
    Buffer entries = {0};
    const char *folder = folder_current(&arena);
    for (size_t i = 0; folder && i < step->facts.count; i++) {
        if (step->facts.items[i].kind != FACT_FILE)
            continue;
        const char *path = path_join(&arena, folder, step->facts.items[i].path);
        buffer_add(&entries, path, strlen(path) + 1);
    }
    append_to_log(buffer_bytes(&entries));
    buffer_free(&entries);
    arena_free(&arena);
}
