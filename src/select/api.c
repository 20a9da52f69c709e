#include "select/choice.h"

#include <stdlib.h>

int archway_select_version(void)
{
    return ARCHWAY_SELECT_VERSION;
}

// Paths and variables can hold anything.
static const char *as_one_line(Pool *pool, const char *text)
{
    char *line = pool_format(pool, "%s", text);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    return line;
}

static ArchwaySelection *new_selection(const char *folder, const char *content, size_t size,
                                       const char *const *options)
{
    ArchwaySelection *volatile selection = calloc(1, sizeof(ArchwaySelection));
    if (!selection)
        return NULL;
    if (setjmp(selection->pool.exhausted)) {
        archway_selection_free(selection);
        return NULL;
    }
    selection->message = selection->description = selection->machine.platform = "";
    choice_make(selection, folder, content, size, options);
    selection->message = as_one_line(&selection->pool, selection->message);
    for (size_t i = 0; i < selection->count; i++)
        selection->ranking[i].reason = as_one_line(&selection->pool, selection->ranking[i].reason);
    return selection;
}

ArchwaySelection *archway_select(const char *folder, const char *const *options)
{
    return new_selection(folder ? folder : ".", NULL, 0, options);
}

ArchwaySelection *archway_select_from_index(const void *index, size_t size,
                                            const char *const *options)
{
    return new_selection(NULL, index, index ? size : 0, options);
}

void archway_selection_free(ArchwaySelection *selection)
{
    if (selection)
        pool_free(&selection->pool);
    free(selection);
}

int archway_selection_status(const ArchwaySelection *selection)
{
    return selection ? selection->status : ARCHWAY_SELECT_NO_MEMORY;
}

const char *archway_selection_message(const ArchwaySelection *selection)
{
    return selection ? selection->message : "out of memory while choosing a variant";
}

const char *archway_selection_name(const ArchwaySelection *selection)
{
    bool chosen = selection && selection->status == ARCHWAY_SELECT_OK;
    return chosen ? selection->ranking->variant->name : NULL;
}

const char *archway_selection_file(const ArchwaySelection *selection, const char *name)
{
    if (!archway_selection_name(selection) || !name)
        return NULL;
    const FlatVariant *variant = selection->ranking->variant;
    const FlatLine *line = flat_find_file(variant, name);
    return line ? selection->paths[line - variant->lines] : NULL;
}

size_t archway_selection_count(const ArchwaySelection *selection)
{
    return selection ? selection->count : 0;
}

const char *archway_selection_variant(const ArchwaySelection *selection, size_t rank,
                                      const char *field)
{
    if (rank >= archway_selection_count(selection) || !field)
        return NULL;
    const Verdict *verdict = &selection->ranking[rank];
    const char *const fields[][2] = {
        {"name", verdict->variant->name},
        {"backend", verdict->variant->backend},
        {"toolkit", verdict->variant->toolkit},
        {"usable", verdict->usable ? "1" : "0"},
        {"reason", verdict->reason},
        {"code", !verdict->covered ? ""
                 : verdict->jit    ? "jit"
                                   : "native"},
        {"devices", verdict->devices},
        {"visibility", verdict->visibility},
    };
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        if (text_is(fields[i][0], field))
            return fields[i][1];
    return NULL;
}

const char *archway_selection_machine(const ArchwaySelection *selection, const char *field)
{
    if (field && text_is(field, "platform"))
        return selection ? selection->machine.platform : "";
    if (field && text_is(field, "description"))
        return selection ? selection->description : "";
    return NULL;
}
