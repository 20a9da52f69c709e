// nvcc writes its depfile itself, from the line markers of every preprocess.
#include "compiler/nvcc_unit.h"

#include "base/map.h"

// Spaces are all that nvcc escapes, and not even those in the target.
static void add_name(Buffer *text, const char *path)
{
    buffer_add_replaced(text, bytes_of(path), " ", "\\ ");
}

void nvcc_depfile_text(const NvccUnit *nvcc, Buffer *text)
{
    const NvccCommand *command = &nvcc->command;
    Arena *arena = nvcc->unit.arena;
    Map seen = {0};
    StrList headers = {0};
    map_add(arena, &seen, command->source);
    for (size_t t = 0; t < nvcc->tasks.count; t++) {
        const Preprocessed *preprocessed = &nvcc->tasks.items[t]->text;
        for (size_t i = 0; i < preprocessed->headers.count; i++) {
            EnteredFile header = preprocessed->headers.items[i];
            if ((!header.system || command->depfile_mode == DEPFILE_ALL) &&
                map_add(arena, &seen, header.path))
                strlist_push(arena, &headers, header.path);
        }
    }
    buffer_format(text, "%s : ", command->depfile_target);
    add_name(text, command->source);
    for (size_t i = 0; i < headers.count; i++) {
        buffer_add_text(text, " \\\n    ");
        add_name(text, headers.items[i]);
    }
    buffer_add_char(text, '\n');
    for (size_t i = 0; command->phony_targets && i < headers.count; i++) {
        buffer_add_char(text, '\n');
        add_name(text, headers.items[i]);
        buffer_add_text(text, ":\n");
    }
}
