#include "select/choice.h"

#include "select/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_TIMEOUT_MS = 30000,
    LONGEST_OPTION = 1 << 13
};

typedef struct Options {
    const char *variant, *file, *machine; // each may be NULL
    const char *root;
    bool strict, probe_all;
    unsigned timeout_ms;
} Options;

static bool refuse(ArchwaySelection *selection, int status, const char *message)
{
    selection->status = status;
    selection->message = message;
    return false;
}

// The last value given, or else the variable's. NULL if that is empty too.
static const char *option_value(Pool *pool, const char *const *given, const char *name,
                                const char *variable)
{
    const char *value = NULL;
    for (; given && *given; given++)
        if (text_after(*given, name))
            value = pool_format(pool, "%s", text_after(*given, name));
    value = value || !variable ? value : system_variable(pool, variable);
    return value && *value ? value : NULL;
}

static bool read_options(ArchwaySelection *selection, const char *const *given, Options *options)
{
    Pool *pool = &selection->pool;
    for (const char *const *option = given; option && *option; option++) {
        const char *name = pool_copy(pool, *option, strcspn(*option, "="));
        if (strlen(*option) > LONGEST_OPTION)
            return refuse(selection, ARCHWAY_SELECT_BAD_OPTION,
                          pool_format(pool, "the option \"%.20s...\" is too long", *option));
        if (!strchr(*option, '=') ||
            !text_among(name, "variant strict file timeout_ms machine root probe"))
            return refuse(selection, ARCHWAY_SELECT_BAD_OPTION,
                          pool_format(pool, "unknown option \"%s\"", *option));
        if (text_after(*option, "machine="))
            options->machine = text_after(*option, "machine="); // an empty one describes one too
    }
    // This process's variables say nothing of another machine.
    bool here = !options->machine;
    options->variant = option_value(pool, given, "variant=", here ? "ARCHWAY_VARIANT" : NULL);
    options->file = option_value(pool, given, "file=", NULL);
    const char *root = option_value(pool, given, "root=", "ARCHWAY_PROBE_ROOT");
    const char *strict = option_value(pool, given, "strict=", here ? "ARCHWAY_STRICT" : NULL);
    strict = strict ? pool_lower(pool, strict) : NULL;
    const char *timeout = option_value(pool, given, "timeout_ms=", "ARCHWAY_PROBE_TIMEOUT_MS");
    const char *probe = option_value(pool, given, "probe=", NULL);
    options->root = root ? root : "";
    options->strict = strict && text_among(strict, "1 true yes on");
    options->probe_all = probe;
    options->timeout_ms = DEFAULT_TIMEOUT_MS;
    const char *mistake = NULL;
    if (strict && !options->strict && !text_among(strict, "0 false no off"))
        mistake = pool_format(pool, "strict (ARCHWAY_STRICT) is 0 or 1, not \"%s\"", strict);
    if (timeout && (!text_is_number(timeout, &options->timeout_ms) || !options->timeout_ms))
        mistake = pool_format(
            pool, "timeout_ms (ARCHWAY_PROBE_TIMEOUT_MS) is a number above 0, not \"%s\"", timeout);
    if (probe && !text_is(probe, "all"))
        mistake = pool_format(pool, "probe can only be \"all\", not \"%s\"", probe);
    return !mistake || refuse(selection, ARCHWAY_SELECT_BAD_OPTION, mistake);
}

static bool parse_index(ArchwaySelection *selection, const char *name, const char *content,
                        size_t size, FlatIndex *index)
{
    const char *fault = flat_parse(&selection->pool, content, size, index);
    return !fault || refuse(selection, ARCHWAY_SELECT_BAD_INDEX,
                            pool_format(&selection->pool, "%s %s", name, fault));
}

static bool load_index(ArchwaySelection *selection, const char *folder, const char *platform,
                       FlatIndex *index)
{
    Pool *pool = &selection->pool;
    const char *home = system_absolute_path(pool, pool_format(pool, "%s", *folder ? folder : "."));
    if (!system_file_exists(pool_format(pool, "%s/" ARCHWAY_SELECT_INDEX, home)))
        home = pool_format(pool, "%s/%s", home, platform);
    selection->folder = home;
    const char *path = pool_format(pool, "%s/" ARCHWAY_SELECT_INDEX, home);
    size_t size = 0;
    const char *content = system_read_file(pool, path, FLAT_MOST_BYTES + 1, &size);
    if (content)
        return parse_index(selection, path, content, size, index);
    int cause = errno;
    return refuse(selection, ARCHWAY_SELECT_BAD_INDEX,
                  cause == ENOENT || cause == ENOTDIR
                      ? pool_format(pool,
                                    "%s holds no build for %s: it has no " ARCHWAY_SELECT_INDEX
                                    " and no %s/" ARCHWAY_SELECT_INDEX,
                                    folder, platform, platform)
                      : pool_format(pool, "can't read %s: %s", path, strerror(cause)));
}

// Starting a driver is slow, so only those are started that some variant could use.
static void probe_machine(Pool *pool, const Options *options, const FlatIndex *index,
                          Machine *machine)
{
    *machine = machine_new(pool, system_platform());
    machine->cpu = processor_probe();
    machine_probe_jetpack(pool, options->root, machine);
    bool nvidia = options->probe_all, amd = options->probe_all;
    for (size_t i = 0; !options->variant && i < index->count; i++) {
        nvidia |= text_is(index->variants[i].backend, "cuda");
        amd |= text_is(index->variants[i].backend, "rocm");
    }
    if (nvidia)
        machine_probe_nvidia(pool, options->timeout_ms, machine);
    else
        machine->nvidia.absence = "NVIDIA GPUs weren't looked for";
    if (amd)
        machine_probe_amd(pool, options->root, machine);
    else
        machine->amd.absence = "AMD GPUs weren't looked for";
}

static void take_forced(ArchwaySelection *selection, const Options *options)
{
    Pool *pool = &selection->pool;
    Verdict *ranking = selection->ranking;
    const char *names = "";
    for (size_t i = 0; i < selection->count; i++) {
        Verdict forced = ranking[i];
        names = pool_append(pool, names, ", ", forced.variant->name);
        if (!text_is(forced.variant->name, options->variant))
            continue;
        memmove(ranking + 1, ranking, i * sizeof *ranking);
        ranking[0] = forced;
        if (options->file && !flat_find_file(forced.variant, options->file))
            refuse(selection, ARCHWAY_SELECT_NO_VARIANT,
                   pool_format(pool, "%s has no file \"%s\"", options->variant, options->file));
        else if (!forced.usable &&
                 (forced.gpus_unexamined || options->probe_all || options->machine))
            selection->message =
                pool_format(pool, "using %s as asked, though %s", options->variant, forced.reason);
        return;
    }
    refuse(selection, ARCHWAY_SELECT_NO_VARIANT,
           pool_format(pool, "the variant \"%s\" is asked for, but there are only: %s",
                       options->variant, names));
}

static bool has_unused_gpu(const Verdict *verdict)
{
    return verdict->gpus && (verdict->gpus->count || verdict->gpus->troubled);
}

// Of the rejected GPU variants, the one whose reason will help most: its GPU is there, the GPU is
// what it failed on, and it has the oldest toolkit, which asks least of a driver.
static const Verdict *nearest_miss(const ArchwaySelection *selection)
{
    const Verdict *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < selection->count; i++) {
        const Verdict *verdict = &selection->ranking[i];
        if (!verdict->gpus || verdict->usable)
            continue;
        int score =
            4 * has_unused_gpu(verdict) + 2 * !verdict->gpus_unexamined + verdict->driver_would_do;
        if (!best || score > best_score ||
            (score == best_score && verdict->gpus == best->gpus &&
             cuda_version_compare(verdict->toolkit, best->toolkit) < 0)) {
            best = verdict;
            best_score = score;
        }
    }
    return best;
}

static const char *rejection(Pool *pool, const Verdict *verdict)
{
    return pool_format(pool, "%s: %s", verdict->variant->name, verdict->reason);
}

static void take_best(ArchwaySelection *selection, const Options *options)
{
    Pool *pool = &selection->pool;
    const Verdict *best = selection->ranking, *miss = nearest_miss(selection);
    if (!selection->count)
        refuse(selection, ARCHWAY_SELECT_NO_VARIANT, "the build has no variants");
    else if (!best->usable)
        refuse(selection, ARCHWAY_SELECT_NO_VARIANT,
               pool_format(pool, "no variant runs here. %s",
                           rejection(pool, miss && has_unused_gpu(miss) ? miss : best)));
    else if (best->left_out)
        selection->message =
            pool_format(pool, "%s leaves out %s", best->variant->name, best->left_out);
    else if (!best->gpus && miss && options->strict)
        refuse(selection, ARCHWAY_SELECT_STRICT,
               pool_format(pool, "no GPU variant runs here, and strict mode won't use %s. %s",
                           best->variant->name, rejection(pool, miss)));
    else if (!best->gpus && miss && has_unused_gpu(miss))
        selection->message = pool_format(pool, "using %s, as no GPU variant runs here. %s",
                                         best->variant->name, rejection(pool, miss));
}

// Made now, so that reading a selection never changes it.
static void list_paths(ArchwaySelection *selection)
{
    Pool *pool = &selection->pool;
    const FlatVariant *variant = selection->ranking->variant;
    selection->paths = POOL_ARRAY(pool, const char *, variant->line_count);
    for (const FlatLine *line = NULL; (line = flat_next(variant, "file", line));)
        selection->paths[line - variant->lines] = pool_append(
            pool, selection->folder ? selection->folder : "", "/", line->values.items[0]);
}

static void rank(ArchwaySelection *selection, const Options *options, const FlatIndex *index)
{
    Pool *pool = &selection->pool;
    Judge judge = {pool, &selection->machine, index->platform, selection->folder, options->file};
    selection->description = machine_describe(pool, &selection->machine);
    selection->ranking = POOL_ARRAY(pool, Verdict, index->count);
    for (size_t i = 0; i < index->count; i++)
        selection->ranking[i] = verdict_of(&judge, &index->variants[i]);
    selection->count = index->count;
    qsort(selection->ranking, selection->count, sizeof(Verdict), verdict_compare);
    if (options->variant)
        take_forced(selection, options);
    else
        take_best(selection, options);
    if (selection->status == ARCHWAY_SELECT_OK)
        list_paths(selection);
}

void choice_make(ArchwaySelection *selection, const char *folder, const char *content, size_t size,
                 const char *const *given)
{
    Pool *pool = &selection->pool;
    Options options = {0};
    FlatIndex index;
    if (!read_options(selection, given, &options))
        return;
    const char *platform =
        options.machine ? machine_described_platform(pool, options.machine) : NULL;
    if (folder ? !load_index(selection, folder, platform ? platform : system_platform(), &index)
               : !parse_index(selection, "the index of variants", content, size, &index))
        return;
    const char *mistake = NULL;
    if (options.machine) {
        selection->machine = machine_new(pool, platform ? platform : index.platform);
        mistake = machine_read_description(pool, options.machine, &selection->machine);
    } else {
        probe_machine(pool, &options, &index, &selection->machine);
    }
    if (mistake)
        refuse(selection, ARCHWAY_SELECT_BAD_OPTION, mistake);
    else
        rank(selection, &options, &index);
}
