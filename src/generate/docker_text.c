#include "generate/docker_text.h"

#include <ctype.h>
#include <string.h>

static const char *with_backslashes(Arena *arena, const char *text, const char *special)
{
    Buffer out = {0};
    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_add_char(&out, '\\');
        buffer_add_char(&out, *text);
    }
    return buffer_finish(&out, arena);
}

const char *docker_escape(Arena *arena, const char *text)
{
    return with_backslashes(arena, text, "\\\"$");
}

const char *docker_word(Arena *arena, const char *text)
{
    bool plain = *text != '\0';
    for (const char *c = text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("_-+./:@,", *c));
    return plain ? text : str_format(arena, "\"%s\"", docker_escape(arena, text));
}

const char *docker_array(Arena *arena, StrList words)
{
    Buffer out = {0};
    for (size_t i = 0; i < words.count; i++) {
        buffer_add_text(&out, i ? "\", \"" : "[\"");
        for (const char *c = with_backslashes(arena, words.items[i], "\\\""); *c; c++) {
            if (*c == '\n')
                buffer_add_text(&out, "\\n");
            else if (iscntrl((unsigned char)*c) || (c[0] == '<' && c[1] == '<')) // no heredoc
                buffer_format(&out, "\\u%04x", (unsigned)*c);
            else
                buffer_add_char(&out, *c);
        }
    }
    buffer_add_text(&out, "\"]");
    return buffer_finish(&out, arena);
}

const char *docker_paths(Arena *arena, StrList paths)
{
    StrList escaped = {0};
    for (size_t i = 0; i < paths.count; i++)
        strlist_push(arena, &escaped, with_backslashes(arena, paths.items[i], "\\\"$'"));
    return docker_array(arena, escaped);
}

static const char *respell(Arena *arena, const char *text, int (*change_case)(int), char other)
{
    char *name = str_copy(arena, text);
    for (char *c = name; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? change_case((unsigned char)*c) : other);
    return name;
}

const char *docker_argument_name(Arena *arena, const char *label, const char *suffix)
{
    return respell(arena, str_format(arena, "%s_%s", label, suffix), toupper, '_');
}

const char *docker_stage_name(Arena *arena, const char *label)
{
    return respell(arena, label, tolower, '-');
}
