// On a worker the scratch folder has another name, which no source can contain.
#include "compiler/pack.h"

#include "base/path.h"
#include "compiler/identity.h"
#include "os/env.h"
#include "os/folder.h"

#include <string.h>

// As a fingerprint sets it.
#define ANY_FOLDER "PWD=/proc/self/cwd"

static bool name_scratch_again(Step *step, Bytes *text)
{
    Arena *arena = step_arena(step);
    const char *name = cargo_name(step);
    if (!bytes_find(*text, name))
        return true;
    if (bytes_find(*text, str_concat(arena, "/", name))) // with the worker's own folder before it
        return false;
    Buffer local = {0};
    buffer_add_replaced(&local, *text, name, step_scratch(step));
    text->size = local.size;
    text->data = buffer_finish(&local, arena);
    return true;
}

static bool accept(Step *step, Cargo *cargo, ActionOutcome *outcome)
{
    (void)cargo;
    bool sound =
        name_scratch_again(step, &outcome->output) && name_scratch_again(step, &outcome->messages);
    for (size_t i = 0; sound && i < outcome->files.count; i++)
        sound = step->outputs.items[i].form == FORM_OPAQUE
                    ? !bytes_find(outcome->files.items[i], cargo_name(step))
                    : name_scratch_again(step, &outcome->files.items[i]);
    return sound;
}

// NULL for a path outside the scratch folder.
static const char *worker_path(Step *step, const char *path)
{
    const char *rest = path_inside(path, step_scratch(step));
    return rest && *rest ? str_concat(step_arena(step), cargo_name(step), rest) : NULL;
}

static bool add_words(Step *step, Cargo *cargo)
{
    static const char *const WRITERS[] = {"-o", "--gen_c_file_name", "--stub_file_name",
                                          "--gen_device_file_name", NULL};
    StrList words = step->command.arguments;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        const char *there = worker_path(step, word);
        strlist_push(step_arena(step), &cargo->action.arguments, there ? there : word);
        if (!there && strstr(word, step_scratch(step)))
            return false;
        if (there && !strlist_has(cargo->destinations, word) &&
            !str_among(words.items[i - 1], WRITERS) && file_exists(word) &&
            !cargo_add_input(step, cargo, there, word))
            return false;
    }
    return true;
}

// One that holds a path may name a file that the tool reads.
static bool add_variables(Step *step, Cargo *cargo)
{
    Arena *arena = step_arena(step);
    StrList variables = identity_cuda_variables(arena, step->command.environment);
    for (size_t i = 0; i < variables.count; i++) {
        const char *variable = variables.items[i];
        if (str_starts(variable, "NVCC_CCBIN="))
            continue;
        if (strchr(variable, '/') || argument_names_file(variable))
            return false;
        strlist_push(arena, &cargo->action.environment, variable);
    }
    const char *branch = env_get_changed(step->command.environment, "_NVVM_BRANCH_");
    if (branch)
        strlist_push(arena, &cargo->action.environment,
                     str_concat(arena, "_NVVM_BRANCH_=", branch));
    return true;
}

static bool add_libdevice(Step *step, Cargo *cargo)
{
    Arena *arena = step_arena(step);
    const char *folder = env_get_changed(step->command.environment, "NVVMIR_LIBRARY_DIR");
    FolderEntries entries = {0};
    bool added = folder && folder_list(arena, folder, &entries, NULL);
    for (size_t i = 0; added && i < entries.count; i++) {
        const char *name = entries.items[i].name;
        added = !str_ends(name, ".bc") ||
                cargo_add_input(step, cargo, path_join(arena, "libdevice", name),
                                path_join(arena, folder, name));
    }
    strlist_push(arena, &cargo->action.environment, "NVVMIR_LIBRARY_DIR=libdevice");
    return added;
}

static bool has_relative_marker(const char *path)
{
    Buffer content = {0};
    bool found = !file_read(path, &content, NULL);
    Bytes text = buffer_bytes(&content);
    for (Bytes line; !found && bytes_next_line(&text, &line);) {
        bool is_marker = line.size > 2 && line.data[0] == '#' && line.data[1] != 'p'; // no #pragma
        const char *quote = is_marker ? memchr(line.data, '"', line.size) : NULL;
        found = quote && quote[1] != '/' && quote[1] != '<';
    }
    buffer_free(&content);
    return found;
}

static bool hides_its_folder(const Command *command)
{
    return strlist_has(command->environment, ANY_FOLDER);
}

// Debug information and LTO IR name cicc's folder. Line numbers in PTX do so for relative paths.
static bool could_name_its_folder(const Command *command)
{
    static const char *const DEBUGGING[] = {"-g", "--debug_mode", "-show-src", NULL};
    StrList words = command->arguments;
    bool has_lines =
        strlist_has(words, "-generate-line-info") || strlist_has(words, "--generate-line-info");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool writes_ir = str_equal(word, "-lto") || str_equal(word, "-olto");
        if (str_among(word, DEBUGGING) || (writes_ir && !hides_its_folder(command)) ||
            (has_lines && str_ends(word, ".ii") && has_relative_marker(word)))
            return true;
    }
    return false;
}

bool pack_cuda_tool(Step *step, Cargo *cargo)
{
    const char *program = step->command.arguments.items[0];
    bool is_cicc = str_equal(path_name(program), "cicc");
    if (is_cicc && could_name_its_folder(&step->command))
        return false;
    if (hides_its_folder(&step->command))
        strlist_push(step_arena(step), &cargo->action.environment, ANY_FOLDER);
    for (size_t i = 0; i < step->outputs.count; i++) {
        const char *path = step->outputs.items[i].path;
        const char *there = worker_path(step, path);
        if (!there)
            return false;
        cargo_add_output(step, cargo, there, path);
    }
    cargo->accept = accept;
    return pack_program(step, cargo, path_name(program), program) && add_words(step, cargo) &&
           add_variables(step, cargo) && (!is_cicc || add_libdevice(step, cargo));
}
