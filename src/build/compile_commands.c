// Written as text, with each language's common arguments encoded once, because this is done even
// when nothing has changed.
#include "build/compile_commands.h"

#include "base/path.h"

const char *compile_commands_path(Arena *arena, const VariantPlan *variant)
{
    return path_join(arena, variant->folder, "compile_commands.json");
}

static void add_string(Buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    for (;;) {
        const char *end = text;
        while ((unsigned char)*end >= ' ' && *end != '"' && *end != '\\')
            end++;
        buffer_add(out, text, (size_t)(end - text));
        if (!*end)
            break;
        if (*end == '"' || *end == '\\')
            buffer_format(out, "\\%c", *end);
        else
            buffer_format(out, "\\u%04x", (unsigned)*end);
        text = end + 1;
    }
    buffer_add_char(out, '"');
}

static void add_arguments(Buffer *out, StrList arguments, size_t first)
{
    for (size_t i = first; i < arguments.count; i++) {
        if (i > 0)
            buffer_add_text(out, ", ");
        add_string(out, arguments.items[i]);
    }
}

static void add_target(Buffer *out, const Plan *plan, const TargetPlan *target)
{
    Buffer start = {0}, openings[LANGUAGE_COUNT] = {0};
    buffer_add_text(&start, "\n{\"directory\": ");
    add_string(&start, plan->root);
    buffer_add_text(&start, ", \"arguments\": [");
    for (size_t language = 0; language < LANGUAGE_COUNT; language++) {
        buffer_add_bytes(&openings[language], buffer_bytes(&start));
        add_arguments(&openings[language], target->compilers[language], 0);
    }
    for (size_t i = 0; i < target->compiles.count; i++) {
        const Compile *compile = &target->compiles.items[i];
        Language language = compile->source.language;
        if (out->size > 1)
            buffer_add_char(out, ',');
        buffer_add_bytes(out, buffer_bytes(compile->own_archs ? &start : &openings[language]));
        add_arguments(out, compile->arguments,
                      compile->own_archs ? 0 : target->compilers[language].count);
        buffer_add_text(out, "], \"file\": ");
        add_string(out, compile->source.path);
        buffer_add_text(out, ", \"output\": ");
        add_string(out, compile->object);
        buffer_add_char(out, '}');
    }
    for (size_t language = 0; language < LANGUAGE_COUNT; language++)
        buffer_free(&openings[language]);
    buffer_free(&start);
}

bool compile_commands_write(const Plan *plan, const VariantPlan *variant, Error *error)
{
    Buffer text = {0};
    buffer_add_char(&text, '[');
    for (size_t i = 0; i < variant->variant->targets.count; i++)
        add_target(&text, plan, &variant->targets[i]);
    buffer_add_text(&text, "\n]\n");
    bool written = file_write_if_changed(compile_commands_path(plan->arena, variant),
                                         buffer_bytes(&text), error);
    buffer_free(&text);
    return written;
}
