// clang's preprocessor runs here, to list the files that it reads. Those go to the worker, with a
// map under which clang sees them at their paths here, and sees nothing else. So its messages and
// debug information are the same too, which they wouldn't be for preprocessed text.
#include "compiler/pack.h"

#include "base/path.h"
#include "compiler/gcc.h"
#include "compiler/header_scan.h"
#include "engine/engine.h"
#include "format/depfile.h"
#include "format/json_text.h"

#include <inttypes.h>

// The map takes only absolute paths. clang calls its folder by $PWD, if that leads there.
#define ON_WORKER "/proc/self/cwd"
#define MAP_NAME "files.json"

typedef struct ClangJob {
    StrList words, inputs;
    StrList files;  // as the preprocessor listed them here
    size_t depfile; // among the outputs
    json_t *roots;  // of the map
    Map by_path, by_identity, by_content;
} ClangJob;

typedef struct Traits {
    bool local; // it reads the clock, or a file that no depfile lists
    bool once;  // it may have a #pragma once
} Traits;

static Traits traits_of_text(Bytes text)
{
    Arena arena = {0};
    HeaderScan scan;
    header_scan(&arena, text, &scan);
    arena_free(&arena);
    return (Traits){scan.uses_date || scan.uses_timestamp || scan.embeds_files,
                    bytes_find(text, "once") != NULL};
}

// If the file has changed since its digest was taken, the witness of the step will see that.
static Traits traits_of(Files *files, const ActionInput *input)
{
    Key question = {0};
    key_add_digest(&question, "traits of", input->digest);
    void **note = files_note(files, key_digest(&question));
    key_free(&question);
    if (!*note) {
        Buffer text = {0};
        Traits traits = file_read(input->path, &text, NULL) ? traits_of_text(buffer_bytes(&text))
                                                            : (Traits){.local = true};
        *note = arena_copy(files_arena(files), &traits, sizeof traits);
        buffer_free(&text);
    }
    return *(Traits *)*note;
}

// Two paths to one file must lead to one file there too, for #pragma once. The reverse can't be
// had: workers link equal files together. Returns its path on the worker, or NULL.
static const char *add_file(Step *step, Cargo *cargo, const char *path, bool is_text)
{
    ClangJob *job = cargo->context;
    Arena *arena = step_arena(step);
    FileStamp stamp = file_info(path).stamp;
    const char *identity = str_format(arena, "%" PRIu64 ":%" PRIu64, stamp.device, stamp.inode);
    char *there = map_get(&job->by_identity, identity);
    if (there)
        return there;
    const char *name = str_format(arena, "files/%zu", job->by_identity.count);
    if (!cargo_add_input(step, cargo, name, path))
        return NULL;
    const ActionInput *input = &cargo->action.inputs.items[cargo->action.inputs.count - 1];
    Traits traits = is_text ? traits_of(engine_files(step->engine), input) : (Traits){0};
    if (traits.local || (traits.once && !map_add(arena, &job->by_content,
                                                 str_copy(arena, digest_text(input->digest).hex))))
        return NULL;
    there = str_concat(arena, ON_WORKER "/", name);
    map_put(arena, &job->by_identity, identity, there);
    return there;
}

// The map resolves ".." as if there were no links, which may put two files at one path.
static bool show_at(Arena *arena, ClangJob *job, const char *path, const char *there)
{
    const char *normal = path_normalise(arena, path);
    const char *known = map_get(&job->by_path, normal);
    if (known || !there)
        return known && known == there;
    map_put(arena, &job->by_path, normal, (char *)there);
    return json_array_append_new(job->roots, json_pack("{ssssss}", "type", "file", "name", normal,
                                                       "external-contents", there)) == 0;
}

static bool add_words(Step *step, Cargo *cargo)
{
    ClangJob *job = cargo->context;
    Arena *arena = step_arena(step);
    for (size_t i = 1; i < job->words.count; i++) {
        const char *word = job->words.items[i];
        bool is_depfile = str_equal(job->words.items[i - 1], "-dependency-file");
        if (is_depfile || str_equal(job->words.items[i - 1], "-o")) {
            job->depfile = is_depfile ? cargo->destinations.count : job->depfile;
            const char *name = str_format(arena, "outputs/%zu", cargo->destinations.count);
            cargo_add_output(step, cargo, name, word);
            word = path_join(arena, ON_WORKER, name);
        } else if (strlist_has(job->inputs, word)) {
            // Not all of these are read through the map.
            word = add_file(step, cargo, word, false);
            if (!word || !show_at(arena, job, word, word))
                return false;
        } else if (str_equal(word, "-include-pch") || traits_of_text(bytes_of(word)).local) {
            return false;
        }
        strlist_push(arena, &cargo->action.arguments, word);
    }
    return cargo->destinations.count == 2;
}

// The worker must have read the same files, by the same names and in the same order.
static bool accept(Step *step, Cargo *cargo, ActionOutcome *outcome)
{
    const ClangJob *job = cargo->context;
    StrList files = {0};
    bool same = depfile_parse(step_arena(step), outcome->files.items[job->depfile], &files) &&
                files.count == job->files.count && !bytes_find(outcome->messages, ON_WORKER);
    for (size_t i = 0; same && i < outcome->files.count; i++)
        same = !bytes_find(outcome->files.items[i], ON_WORKER);
    for (size_t i = 0; same && i < files.count; i++)
        same = str_equal(files.items[i], job->files.items[i]);
    return same;
}

static bool pack_files(Step *step, Cargo *cargo)
{
    ClangJob *job = cargo->context;
    Arena *arena = step_arena(step);
    job->roots = json_array();
    bool packed = gcc_read_depfile(arena, cargo_scratch(step, ".d"), &job->files) &&
                  pack_program(step, cargo, "clang", job->words.items[0]);
    for (size_t i = 0; packed && i < job->files.count; i++)
        packed = show_at(arena, job, path_join(arena, ON_WORKER, job->files.items[i]),
                         add_file(step, cargo, job->files.items[i], true));
    packed = packed && add_words(step, cargo);
    STRLIST_ADD(arena, &cargo->action.arguments, "-ivfsoverlay", MAP_NAME);
    strlist_push(arena, &cargo->action.environment, "PWD=" ON_WORKER);
    cargo->accept = accept;

    Buffer map = {0};
    json_add_line(&map, json_pack("{sisbsbsbso}", "version", 0, "case-sensitive", true,
                                  "use-external-names", false, "fallthrough", false, "roots",
                                  job->roots));
    const char *path = cargo_scratch(step, ".json");
    packed = packed && file_write(path, buffer_bytes(&map), NULL) &&
             cargo_add_input(step, cargo, MAP_NAME, path);
    buffer_free(&map);
    return packed;
}

bool pack_clang(Step *step, Cargo *cargo, StrList words, StrList inputs)
{
    static const char *const ACTIONS[] = {"-emit-obj", "-emit-llvm-bc", "-S", NULL};
    static const char *const OUTPUT_OPTIONS[] = {"-o", "-dependency-file", "-MT", NULL};
    Arena *arena = step_arena(step);
    ClangJob *job = cargo->context = ARENA_NEW(arena, ClangJob);
    *job = (ClangJob){.words = words, .inputs = inputs};
    StrList listing = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (str_among(words.items[i], OUTPUT_OPTIONS))
            i++;
        else
            strlist_push(arena, &listing,
                         str_among(words.items[i], ACTIONS) ? "-Eonly" : words.items[i]);
    }
    // Under -MMD the worker's list would be too short to check.
    if (!strlist_has(listing, "-Eonly") || !strlist_has(words, "-sys-header-deps"))
        return false;
    STRLIST_ADD(arena, &listing, "-w", "-MT", "unit", "-dependency-file",
                cargo_scratch(step, ".d"));
    cargo_await(step, cargo, "preprocess", listing, pack_files);
    return true;
}
