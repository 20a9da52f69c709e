#include "generate/init_draft.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NAME = 64
};

const char *draft_name(Arena *arena, const char *text)
{
    Buffer name = {0};
    for (const char *c = text; *c && name.size < LONGEST_NAME; c++) {
        if (isalnum((unsigned char)*c) || *c == '_' || (name.size && strchr("-.+", *c)))
            buffer_add_char(&name, *c);
        else if (name.size && name.data[name.size - 1] != '_')
            buffer_add_char(&name, '_');
    }
    return name.size ? buffer_finish(&name, arena) : "app";
}

const char *draft_word(Arena *arena, const char *text)
{
    bool plain = *text && *text != '*' && !str_equal(text, "-") && strcasecmp(text, "null") != 0;
    for (const char *c = text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("_-+./*=", *c));
    if (plain)
        return text;
    return str_format(arena, "'%s'",
                      str_replace(arena, str_replace(arena, text, "${", "$${"), "'", "''"));
}

const char *draft_list(Arena *arena, StrList texts)
{
    StrList words = {0};
    for (size_t i = 0; i < texts.count; i++)
        strlist_push(arena, &words, draft_word(arena, texts.items[i]));
    return str_format(arena, "[%s]", strlist_join(arena, words, ", "));
}

const char *draft_literal(Arena *arena, const char *path)
{
    Buffer pattern = {0};
    for (const char *c = path; *c; c++) {
        if (strchr("*?[]{}\\", *c) || (*c == '!' && c == path))
            buffer_add_char(&pattern, '\\');
        buffer_add_char(&pattern, *c);
    }
    return buffer_finish(&pattern, arena);
}

bool draft_is_gpu_switch(const char *name, const char *vendor)
{
    static const char *const NEGATIONS[] = {"NO_", "DISABLE", "WITHOUT", "SKIP", NULL};
    for (const char *const *negation = NEGATIONS; *negation; negation++)
        if (strstr(name, *negation))
            return false;
    const char *last = strrchr(name, '_');
    last = last ? last + 1 : name;
    return name[0] != '_' && (str_equal(last, vendor) || str_equal(last, "GPU") ||
                              (str_equal(vendor, "HIP") && str_equal(last, "ROCM")));
}
