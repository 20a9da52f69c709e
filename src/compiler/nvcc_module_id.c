// The module id names a unit's private symbols. nvcc's own depends on the absolute path and often
// on its process id. Ours stays the same through edits and moves, and still differs between units
// that can meet in a link.
#include "compiler/nvcc_unit.h"

#include "base/path.h"
#include "format/elf.h"

#include <ctype.h>
#include <string.h>

enum {
    HASH_DIGITS = 8,
    LOCAL_BINDING = 0,
    GLOBAL_BINDING = 1,
    OBJECT_TYPE = 1
};

// In nvcc's form, so that tools which know that form know ours.
static void write_id(Step *step, const char *seed)
{
    NvccUnit *nvcc = step->context;
    Arena *arena = nvcc->unit.arena;
    char *name = str_copy(arena, path_name(nvcc->unit.source));
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    DigestText hash = digest_text(digest_of(bytes_of(seed)));
    nvcc->id = str_format(arena, "_%.*s_%zu_%s_%.*s", HASH_DIGITS, hash.hex, strlen(name), name,
                          HASH_DIGITS, hash.hex + HASH_DIGITS);
    Error error;
    if (!file_write(nvcc->plan.module_id, bytes_of(nvcc->id), &error))
        step_fail(step, "%s", error.message);
}

static const char *paths_seed(const NvccUnit *nvcc)
{
    const Unit *unit = &nvcc->unit;
    return str_format(unit->arena, "%s:%s", unit_portable_path(unit, unit->source),
                      unit_output_name(unit));
}

// With no symbol to tell it from another project's unit of the same names, only its place does.
static void write_id_of_place(Step *step)
{
    const NvccUnit *nvcc = step->context;
    const Unit *unit = &nvcc->unit;
    const char *output = path_join(unit->arena, unit->identity->folder, unit->output);
    for (size_t i = 0; i < unit->roots.count; i++)
        if (path_inside(output, unit->roots.items[i].path))
            facts_pin_root(unit->arena, &step->facts, &unit->roots.items[i]);
    write_id(step, str_format(unit->arena, "%s:%s", paths_seed(nvcc), output));
}

// Without an external definition, cudafe++ ends the id with a hash and its process id.
static bool ends_with_process_id(const char *id)
{
    const char *last = strrchr(id, '_');
    return last && last - id > HASH_DIGITS && last[1] &&
           !last[1 + strspn(last + 1, "0123456789")] && last[-HASH_DIGITS - 1] == '_' &&
           strspn(last - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS;
}

static void adopt_generated_id(Step *step)
{
    NvccUnit *nvcc = step->context;
    Buffer id = {0};
    bool generated =
        step_succeeded(nvcc->id_front_end) && file_read(nvcc->plan.module_id, &id, NULL);
    nvcc->id = buffer_finish(&id, nvcc->unit.arena);
    if (generated && *nvcc->id && !ends_with_process_id(nvcc->id))
        return;
    // After a failure too: the planned run then reports it in its turn.
    nvcc->id_front_end = NULL;
    write_id_of_place(step);
}

// cudafe++ makes its id from the source's path and the first strong external symbol. Given our
// seed as the path, its one run yields both a fit id and the host source.
static void generate_id(Step *step, const Task *cudafe)
{
    NvccUnit *nvcc = step->context;
    StrList words = nvcc_front_end_words(cudafe);
    nvcc_set_option(words, "--orig_src_path_name", paths_seed(nvcc));
    const char *input = words.items[words.count - 1];
    words.items[words.count - 1] = "--gen_module_id_file";
    strlist_push(nvcc->unit.arena, &words, input);
    Step *front_end = nvcc->id_front_end = step_add_part(step, "cudafe");
    nvcc_set_command(cudafe, front_end, words);
    nvcc_key_text(cudafe, front_end);
    step_add_output(front_end, cudafe->line->writes.items[0]->path, NULL, FORM_MARKERS);
    step_add_output(front_end, nvcc->plan.module_id, NULL, FORM_OPAQUE);
    step_await(step, front_end, adopt_generated_id);
}

static void choose_id(Step *step)
{
    NvccUnit *nvcc = step->context;
    const Task *cudafe = nvcc_find_task(nvcc, TOOL_CUDAFE);
    const Task *cicc = nvcc_find_task(nvcc, TOOL_CICC);
    bool relocatable = cicc && (strlist_has(cicc->line->words, "--device-c") ||
                                strlist_has(cicc->line->words, "--extensible-whole-program"));
    const Task *host_text =
        cudafe ? nvcc_task_of(nvcc, cudafe->line->reads.items[0]->writer) : NULL;
    if (!relocatable &&
        !(host_text && (host_text->text.has_anonymous_namespace || host_text->host.varies))) {
        nvcc->id_is_private = true;
        write_id(step, unit_portable_path(&nvcc->unit, nvcc->unit.source));
    } else if (cudafe) {
        generate_id(step, cudafe);
    } else {
        write_id_of_place(step);
    }
}

Step *nvcc_add_module_id(NvccUnit *nvcc)
{
    Step *step = step_add_part(nvcc->unit.step, "module-id");
    step->roots = &nvcc->roots;
    step->context = nvcc;
    step->prepare = choose_id;
    const Task *cudafe = nvcc_find_task(nvcc, TOOL_CUDAFE);
    if (cudafe)
        step_needs(step, nvcc_task_of(nvcc, cudafe->line->reads.items[0]->writer)->step);
    return step;
}

static bool exports_name_with(Arena *arena, Bytes object, const char *id)
{
    Elf elf;
    const ElfSection *table =
        elf_read(arena, object, &elf, NULL) ? elf_find_section(&elf, ".symtab") : NULL;
    ElfSymbols symbols = {0};
    if (!table || !elf_read_symbols(arena, &elf, table, &symbols, NULL))
        return true;
    // libcu++ keeps inline variables such as cuda::std::ignore in an anonymous namespace. Like all
    // inline variables, they may be merged.
    for (size_t i = 0; i < symbols.count; i++) {
        const ElfSymbol *symbol = &symbols.items[i];
        bool inline_variable = symbol->type == OBJECT_TYPE && symbol->binding != GLOBAL_BINDING;
        if (symbol->binding != LOCAL_BINDING && !inline_variable && strstr(symbol->name, id))
            return true;
    }
    return false;
}

bool nvcc_exports_private_id(const NvccUnit *nvcc)
{
    if (!nvcc->id_is_private || !nvcc_find_task(nvcc, TOOL_HOST_COMPILE))
        return false;
    Buffer object = {0};
    file_read(nvcc->unit.step->outputs.items[0].written, &object, NULL);
    bool exports = exports_name_with(nvcc->unit.arena, buffer_bytes(&object), nvcc->id);
    buffer_free(&object);
    return exports;
}
