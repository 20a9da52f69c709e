// Stripping a file, with the strip that knows its platform.
#include "bundle/search.h"
#include "os/env.h"
#include "os/host.h"
#include "os/process.h"

bool bundle_strips(const Bundle *bundle, const BundleFile *file)
{
    return bundle->rules.strip && file->role == BUNDLE_INPUT && file->facts.format != BINARY_NONE;
}

bool bundle_strip_command(Arena *arena, const BundleFile *file, StrList environment,
                          const char *output, StrList *command, Error *error)
{
    const char *chosen = env_get_changed(environment, "STRIP");
    const char *search_path = env_get_changed(environment, "PATH");
    StrList names = {0};
    if (chosen) {
        strlist_push(arena, &names, chosen);
    } else {
        if (str_equal(binary_platform(arena, &file->facts), host_platform()))
            strlist_push(arena, &names, "strip");
        STRLIST_ADD(arena, &names, str_concat(arena, search_triple(arena, &file->facts), "-strip"),
                    "llvm-strip");
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *program =
            env_find_program_in(arena, names.items[i], search_path ? search_path : "");
        if (!program)
            continue;
        // -p keeps the time out of a PE file's header.
        STRLIST_ADD(arena, command, program, "--strip-unneeded", "-p", "-o", output, file->source);
        return true;
    }
    error_set(error, "can't strip %s: there is no %s", file->name,
              strlist_join(arena, names, " or "));
    return error_hint(error, "install binutils for its platform, or set STRIP");
}

bool bundle_strip(Arena *arena, const BundleFile *file, const char *output, Error *error)
{
    Command command = {0};
    ProcessResult result = {0};
    if (!bundle_strip_command(arena, file, (StrList){0}, output, &command.arguments, error) ||
        !process_run(&command, &result, error))
        return false;
    bool stripped = result.status == 0 || error_set(error, "can't strip %s: %s", file->source,
                                                    buffer_text(&result.messages));
    process_result_free(&result);
    return stripped;
}
