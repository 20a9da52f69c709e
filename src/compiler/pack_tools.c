// A worker runs our copy of the loader and of every library, the C library too. So its own system
// doesn't matter, not even to the constants that a compiler folds with libm.
#include "compiler/pack.h"

#include "engine/engine.h"
#include "inspect/binary_facts.h"
#include "os/env.h"

#include <string.h>

#define LOADER "tools/loader"
#define LIBRARIES "libraries"

typedef struct Closure {
    const char *loader; // NULL if the program can't be sent
    StrList names, paths;
} Closure;

// The loader prints "NAME => PATH (0xADDRESS)" for each.
static bool list_libraries(Arena *arena, const char *program, StrList environment, Closure *closure)
{
    Command command = {.environment = environment};
    STRLIST_ADD(arena, &command.arguments, closure->loader, "--list", program);
    ProcessResult result;
    if (!process_run(&command, &result, NULL))
        return false;
    bool listed = result.status == 0;
    StrList lines = str_split(arena, buffer_text(&result.output), "\n\t");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const char *arrow = strstr(line, " => ");
        const char *address = arrow ? strstr(arrow, " (0x") : NULL;
        if (!address || memchr(line, '/', (size_t)(arrow - line)))
            continue;
        strlist_push(arena, &closure->names, str_slice(arena, line, (size_t)(arrow - line)));
        arrow += strlen(" => ");
        strlist_push(arena, &closure->paths, str_slice(arena, arrow, (size_t)(address - arrow)));
    }
    process_result_free(&result);
    return listed;
}

static const Closure *closure_of(Step *step, const char *program)
{
    Files *files = engine_files(step->engine);
    const char *search = env_get_changed(step->command.environment, "LD_LIBRARY_PATH");
    Key question = {0};
    key_add(&question, "libraries of", program);
    key_add(&question, "search", search ? search : "");
    void **note = files_note(files, key_digest(&question));
    key_free(&question);
    if (*note)
        return *note;
    Arena *arena = files_arena(files);
    Closure *closure = *note = ARENA_NEW(arena, Closure);
    BinaryFacts facts;
    closure->loader = binary_facts_of(arena, program, &facts) ? facts.interpreter : NULL;
    if (closure->loader && !list_libraries(arena, program, step->command.environment, closure))
        closure->loader = NULL;
    return closure;
}

bool pack_tool(Step *step, Cargo *cargo, const char *name, const char *path)
{
    Arena *arena = step_arena(step);
    const char *real = file_real_path(arena, path);
    const Closure *closure = real ? closure_of(step, real) : NULL;
    bool added = closure && closure->loader &&
                 cargo_add_input(step, cargo, LOADER, closure->loader) &&
                 cargo_add_input(step, cargo, str_concat(arena, "tools/", name), real);
    for (size_t i = 0; added && i < closure->names.count; i++)
        added =
            cargo_add_input(step, cargo, str_concat(arena, LIBRARIES "/", closure->names.items[i]),
                            closure->paths.items[i]);
    return added;
}

StrList pack_loader_words(Arena *arena)
{
    StrList words = {0};
    STRLIST_ADD(arena, &words, "./" LOADER, "--library-path", LIBRARIES);
    return words;
}

bool pack_program(Step *step, Cargo *cargo, const char *name, const char *path)
{
    Arena *arena = step_arena(step);
    cargo->action.arguments = pack_loader_words(arena);
    strlist_push(arena, &cargo->action.arguments, str_concat(arena, "./tools/", name));
    strlist_push(arena, &cargo->action.environment, "TMPDIR=.");
    return pack_tool(step, cargo, name, path);
}
