#include "format/quoting.h"

#include <ctype.h>
#include <string.h>

static bool is_plain_word(const char *word)
{
    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_-+=/.,:@%", *c))
            return false;
    return *word != '\0';
}

const char *quote_command(Arena *arena, StrList arguments)
{
    Buffer line = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        const char *quote = is_plain_word(arguments.items[i]) ? "" : "'";
        buffer_format(&line, "%s%s", i ? " " : "", quote);
        buffer_add_replaced(&line, bytes_of(arguments.items[i]), "'", "'\\''");
        buffer_add_text(&line, quote);
    }
    return buffer_finish(&line, arena);
}

StrList split_response_file(Arena *arena, const char *text)
{
    static const char SPACES[] = " \t\r\n\f\v";
    StrList words = {0};
    for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
        Buffer word = {0};
        for (char quote = 0; *text && (quote || !strchr(SPACES, *text)); text++) {
            if (*text == '\\' && text[1])
                buffer_add_char(&word, *++text);
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                buffer_add_char(&word, *text);
        }
        strlist_push(arena, &words, buffer_finish(&word, arena));
    }
    return words;
}
