// The step that runs a nested target's commands. Each command takes a slot, and lends it to the
// compiles that it starts.
#include "base/interception.h"
#include "base/path.h"
#include "budget/pools.h"
#include "budget/scope.h"
#include "build/nested.h"
#include "build/work_folder.h"
#include "format/quoting.h"
#include "os/env.h"
#include "os/folder.h"
#include "run/summary.h"

#include <string.h>

// In the target's folder.
#define CONFIGURATION "configuration" // its digest, written as a run begins
#define ENDED "ended"                 // written as a run ends
#define READS "reads"                 // the launchers' log
#define JOURNAL "journal.jsonl"

static void add_file_to_key(Step *step, const char *label, const char *path)
{
    Digest digest = {0};
    files_digest(engine_files(step->engine), path, &digest, NULL);
    key_add_digest(&step->key, label, digest);
}

static void key_configuration(NestedRun *run)
{
    const Nested *nested = run->nested;
    const Settings *settings = engine_settings(run->step->engine);
    Key *key = &run->step->key;
    for (size_t i = 0; i < nested->actions.count; i++) {
        key_add_list(key, "argument", nested->actions.items[i].arguments);
        key_add_list(key, "variable", nested->actions.items[i].environment);
    }
    key_add(key, "source", nested->source);
    key_add(key, "built in", nested->built_in);
    key_add(key, "mode",
            settings->disabled       ? "plain"
            : settings->reproducible ? "reproducible"
                                     : "");
    // PATH differs from shell to shell, and the tools that it led to are here by content.
    for (size_t i = 0; i < nested->environment.count; i++)
        if (!str_starts(nested->environment.items[i], "PATH="))
            key_add(key, "variable", nested->environment.items[i]);
    Words own = nested->context.target->recipe->environment;
    for (size_t i = 0; i < own.count; i++)
        key_add(key, "env", own.items[i].text);
    key_add_list(key, "env", nested->context.target->environment);
    nested_key_environment(run->arena, key);
    for (size_t i = 0; i < nested->tools.count; i++)
        add_file_to_key(run->step, "tool", nested->tools.items[i]);
    run->configuration = key_digest(key);
}

// The files' names are in the key, and their content is among the facts.
static void key_files(NestedRun *run)
{
    const Nested *nested = run->nested;
    Key *key = &run->step->key;
    key_add_list(key, "input", nested->inputs);
    for (size_t i = 0; nested->reads_source && i < run->tree.count; i++) {
        TreeEntry entry = run->tree.items[i];
        const char *target =
            entry.type == FILE_LINK ? file_link_target(run->arena, entry.path) : NULL;
        key_add(key, "file", entry.path);
        if (target)
            key_add(key, "link", target);
    }
    for (size_t i = 0; i < nested->outputs.count; i++) {
        key_add(key, "output", nested->outputs.items[i].pattern.text);
        if (nested->outputs.items[i].name.text)
            key_add(key, "as", nested->outputs.items[i].name.text);
    }
    if (nested->depfile)
        key_add(key, "depfile", nested->depfile);
    for (size_t i = 0; i < nested->needs.count; i++) {
        Products products = nested->context.variant->targets[nested->needs.items[i]].products;
        for (size_t j = 0; j < products.count; j++) {
            key_add(key, "needed", products.items[j].output);
            strlist_push(run->arena, &run->step->inputs, products.items[j].file);
        }
    }
}

static void prepare(Step *step)
{
    NestedRun *run = step->context;
    const Nested *nested = run->nested;
    Error error;
    run->arena = step_arena(step);
    if ((nested->reads_source || nested->copy) && !nested_list_sources(run, &error)) {
        step_fail(step, "%s\n  leave it out with \"exclude:\"", error.message);
        return;
    }
    key_configuration(run);
    key_files(run);
    if (nested->always_runs)
        key_free(&step->key);
}

// Takes in the launchers' log: see NESTED_LOG_VARIABLE.
static void read_log(NestedRun *run, StrList *notes)
{
    Buffer log = {0};
    Map seen = {0};
    file_read(nested_path(run->nested, READS), &log, NULL);
    for (size_t at = 0; at < log.size; at += strlen(log.data + at) + 1) {
        if (map_get(&seen, log.data + at))
            continue;
        const char *entry = str_copy(run->arena, log.data + at);
        map_add(run->arena, &seen, entry);
        if (path_is_absolute(entry))
            strlist_push(run->arena, &run->reads, entry);
        else if (notes && *entry)
            strlist_push(run->arena, notes, entry);
    }
    buffer_free(&log);
}

// Keeps each file that is still there and isn't ours, once, and leaves just those in the log: the
// next run compiles only what has changed, so it can't name them all.
static void settle_reads(NestedRun *run)
{
    const char *ours = path_join(run->arena, run->nested->context.plan->root, WORK_FOLDER);
    const char *real_ours = file_real_path(run->arena, ours);
    StrList kept = {0};
    Map seen = {0};
    Buffer log = {0};
    for (size_t i = 0; i < run->reads.count; i++) {
        const char *path = run->reads.items[i];
        if (path_inside(path, ours)) // unless it is a link beside the copy
            path = file_real_path(run->arena, path);
        if (!path || (real_ours && path_inside(path, real_ours)) ||
            !map_add(run->arena, &seen, path) || !file_is_regular(path))
            continue;
        strlist_push(run->arena, &kept, path);
        buffer_add(&log, path, strlen(path) + 1);
    }
    file_write(nested_path(run->nested, READS), buffer_bytes(&log), NULL);
    buffer_free(&log);
    run->reads = kept;
}

static StrList source_files(const NestedRun *run)
{
    StrList files = {0};
    for (size_t i = 0; run->nested->reads_source && i < run->tree.count; i++) {
        TreeEntry entry = run->tree.items[i];
        if (entry.type == FILE_REGULAR || (entry.type == FILE_LINK && file_is_regular(entry.path)))
            strlist_push(run->arena, &files, entry.path);
    }
    return files;
}

// Make and Ninja go by modification times, so they miss a file that was replaced by an older one,
// or saved while they ran.
static bool has_backdated_file(NestedRun *run)
{
    const Nested *nested = run->nested;
    int64_t began = file_info(nested_path(nested, CONFIGURATION)).stamp.modified_ns;
    FileInfo ended = file_info(nested_path(nested, ENDED));
    StrList files = nested->copy ? (StrList){0} : source_files(run);
    strlist_extend(run->arena, &files, run->reads);
    for (size_t i = 0; i < files.count; i++) {
        FileStamp stamp = file_info(files.items[i]).stamp;
        if (stamp.changed_ns >= began &&
            (ended.type == FILE_ABSENT || stamp.modified_ns <= ended.stamp.modified_ns))
            return true;
    }
    return false;
}

// Build tools keep old options and compilers. Starting again costs little, with the cache.
static bool drop_stale_work(NestedRun *run, Error *error)
{
    static const char *const STALE[] = {CONFIGURATION, "copied", "work", "out", READS};
    const Nested *nested = run->nested;
    DigestText wanted = digest_text(run->configuration);
    Buffer present = {0};
    file_read(nested_path(nested, CONFIGURATION), &present, NULL);
    read_log(run, NULL);
    bool stale = !str_equal(buffer_text(&present), wanted.hex) || has_backdated_file(run);
    run->reads.count = 0;
    buffer_free(&present);
    for (size_t i = 0; stale && i < COUNT_OF(STALE); i++)
        if (!folder_remove_tree(nested_path(nested, STALE[i]), error))
            return false;
    file_remove(nested_path(nested, ENDED));
    return folder_make(nested->work, error) &&
           file_write(nested_path(nested, CONFIGURATION), bytes_of(wanted.hex), error);
}

// With the target's folder among them, variants and checkouts share their compiles.
static StrList base_folders(const NestedRun *run)
{
    const Nested *nested = run->nested;
    const char *root = nested->context.plan->root;
    StrList wanted = {0}, folders = {0};
    STRLIST_ADD(run->arena, &wanted, nested->copy ? nested->copy : root, nested->folder, root);
    if (!nested->copy && !path_inside(nested->source, root))
        strlist_push(run->arena, &wanted, nested->source);
    strlist_extend(run->arena, &wanted, engine_settings(run->step->engine)->base_folders);
    for (size_t i = 0; i < wanted.count; i++)
        if (!strchr(wanted.items[i], ':')) // it would split ARCHWAY_BASE_DIR
            strlist_push_unique(run->arena, &folders, wanted.items[i]);
    return folders;
}

static bool intercept(NestedRun *run, Error *error)
{
    Arena *arena = run->arena;
    const Nested *nested = run->nested;
    Settings settings = *engine_settings(run->step->engine);
    settings.base_folders = base_folders(run);
    settings.journal = nested_path(nested, JOURNAL);
    if (!journal_start(settings.journal, error) ||
        !interception_open(arena, &settings, &run->interception, error))
        return false;
    strlist_extend(arena, &run->environment, nested->environment);
    strlist_extend(arena, &run->environment, run->interception.environment);
    strlist_push(arena, &run->environment,
                 str_concat(arena, NESTED_LOG_VARIABLE "=", nested_path(nested, READS)));
    scope_export(arena, &settings, &run->environment);
    // Go's own compiler doesn't come to the launcher.
    Pools pools = pools_find(arena, &settings, "");
    if (!env_get_changed(run->environment, "GOMAXPROCS"))
        strlist_push(arena, &run->environment,
                     str_format(arena, "GOMAXPROCS=%u", pools_outlook(&pools).cores));
    return true;
}

static void take_result(Step *step);

static void start_next(NestedRun *run)
{
    const Nested *nested = run->nested;
    Step *step = run->step;
    while (run->next < nested->actions.count && step->outcome == OUTCOME_PENDING) {
        const Action *action = &nested->actions.items[run->next++];
        if ((action->before && !action->before(run, action)) || step->outcome != OUTCOME_PENDING)
            continue;
        run->part = step_add_part(step, action->kind);
        if (action->unit)
            run->part->identity.unit = action->unit;
        Command *command = &run->part->command;
        *command = (Command){.arguments = action->arguments,
                             .folder = action->folder ? action->folder : nested->built_in,
                             .is_build = true};
        strlist_extend(run->arena, &command->environment, run->environment);
        strlist_extend(run->arena, &command->environment, action->environment);
        strlist_push(run->arena, &command->environment,
                     str_concat(run->arena, "PWD=", command->folder));
        step_await(step, run->part, take_result);
        return;
    }
}

// Messages name the files that the user edits, not their copies.
static void add_output(NestedRun *run, const ProcessResult *result)
{
    const Nested *nested = run->nested;
    Buffer *messages = &run->step->result.messages;
    if (nested->copy)
        buffer_add_replaced(messages, buffer_bytes(&result->output),
                            str_concat(run->arena, nested->copy, "/"),
                            str_concat(run->arena, nested->top, "/"));
    else
        buffer_add_bytes(messages, buffer_bytes(&result->output));
    if (messages->size && messages->data[messages->size - 1] != '\n')
        buffer_add_char(messages, '\n');
    buffer_add_bytes(messages, buffer_bytes(&result->messages));
}

static void take_result(Step *step)
{
    NestedRun *run = step->context;
    const Action *action = &run->nested->actions.items[run->next - 1];
    if (!action->optional)
        add_output(run, &run->part->result);
    if (!step_succeeded(run->part) && !action->optional)
        step_fail(step, "%s: this command failed with status %d:\n  %s", step->identity.unit,
                  run->part->result.status, quote_command(run->arena, action->arguments));
    else if (action->after)
        action->after(run, action);
    start_next(run);
}

static void begin(Step *step)
{
    NestedRun *run = step->context;
    const Nested *nested = run->nested;
    // Without its first output the step isn't fresh, however this run ends.
    file_remove(nested->context.own->file);
    run->began = true;
    Error error;
    if (drop_stale_work(run, &error) && nested_prepare_out(run, &error) &&
        (!nested->copy ||
         nested_copy_sources(run, nested->context.target->kind != TARGET_CMAKE, &error)) &&
        intercept(run, &error))
        start_next(run);
    else
        step_fail(step, "%s", error.message);
}

static void witness_all(NestedRun *run)
{
    Step *step = run->step;
    const Nested *nested = run->nested;
    Files *files = engine_files(step->engine);
    files_look_again(files);
    Witness *witness = witness_new(run->arena, files, step->started_ns);
    StrList lists[] = {source_files(run), nested->inputs, run->reads};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++)
            witness_file(witness, lists[i].items[j]);
    const char *changed = witness_finish(witness, &step->facts);
    if (!changed)
        return;
    step->reason = "input-changed";
    buffer_format(&step->result.messages,
                  "archway: %s changed while %s ran, so that will run again\n  if %s\n", changed,
                  step->identity.unit,
                  nested->copy ? "it is no input, list it under \"exclude:\""
                               : "the build itself writes it, set \"copy: true\"");
}

// A remark is "CAUSE\nTEXT", and only the first of each cause is passed on.
static void pass_on_remarks(NestedRun *run, StrList remarks)
{
    Map causes = {0};
    for (size_t i = 0; i < remarks.count; i++) {
        const char *text = strchr(remarks.items[i], '\n');
        if (text &&
            map_add(run->arena, &causes,
                    str_slice(run->arena, remarks.items[i], (size_t)(text - remarks.items[i]))))
            buffer_format(&run->step->result.messages, "archway: %s\n", text + 1);
    }
}

static void conclude(Step *step)
{
    NestedRun *run = step->context;
    const Nested *nested = run->nested;
    StrList remarks = {0};
    read_log(run, &remarks);
    pass_on_remarks(run, remarks);
    if (nested->find_reads)
        nested->find_reads(run, NULL);
    settle_reads(run);
    Error error;
    if (step->outcome != OUTCOME_PENDING)
        return;
    if (!nested_collect(run, &error))
        step_fail(step, "%s", error.message);
    else if (!nested->always_runs)
        witness_all(run);
}

// The launchers' events join the build's journal and its counts.
static void take_journal(NestedRun *run)
{
    Nested *nested = run->nested;
    Buffer *messages = &run->step->result.messages;
    const char *journal = nested_path(nested, JOURNAL);
    Summary summary;
    if (!summary_read(run->arena, journal, &summary, NULL))
        return;
    memcpy(nested->levels, summary.levels, sizeof summary.levels);
    for (size_t i = 0; i < summary.notes.count; i++)
        buffer_format(messages, "archway: %s\n", summary.notes.items[i]);
    if (summary.compiles && step_succeeded(run->step))
        buffer_format(messages, "archway: %s: %zu compile%s, %zu from the cache\n",
                      run->step->identity.unit, summary.compiles, summary.compiles == 1 ? "" : "s",
                      summary.compiles - summary.levels[REUSE_MISS]);

    Buffer text = {0};
    file_read(journal, &text, NULL);
    Bytes events = buffer_bytes(&text), header;
    if (bytes_next_line(&events, &header) && events.size)
        file_append(WORK_NEW_JOURNAL, events, NULL);
    buffer_free(&text);
    file_remove(journal);
}

static void finish(Step *step)
{
    NestedRun *run = step->context;
    if (run->began) {
        take_journal(run);
        interception_close(&run->interception);
        file_write(nested_path(run->nested, ENDED), bytes_of(""), NULL);
    }
    if (step_succeeded(step))
        nested_load_products(run->nested);
}

Step *nested_add(Engine *engine, Nested *nested)
{
    static const char *const KINDS[] = {
        [TARGET_COMMAND] = "command", [TARGET_CMAKE] = "cmake", [TARGET_WHEEL] = "wheel"};
    const TargetContext *context = &nested->context;
    Step *step = engine_add(engine, KINDS[context->target->kind], context->target->name);
    NestedRun *run = ARENA_NEW(engine_arena(engine), NestedRun);
    *run = (NestedRun){.nested = nested, .step = step};
    step->context = run;
    step->variant = context->variant->variant->name;
    step->remembered = true;
    step_add_output(step, context->own->file, NULL, FORM_OPAQUE);
    step->prepare = prepare;
    step->missed = begin;
    step->ran = conclude;
    step->finished = finish;
    return step;
}

const Nested *nested_of(const Step *step)
{
    return step->prepare == prepare ? ((const NestedRun *)step->context)->nested : NULL;
}

void nested_tally(const Step *step, Tally *tally)
{
    const Nested *nested = nested_of(step);
    for (size_t i = 0; nested && i < LEVEL_COUNT; i++)
        tally->levels[i] += nested->levels[i];
}
