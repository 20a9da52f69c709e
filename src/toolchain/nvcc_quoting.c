#include "toolchain/nvcc_quoting.h"

#include "base/buffer.h"
#include "base/path.h"

#include <ctype.h>
#include <string.h>

bool nvcc_text_is_plain(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < 0x80 && !isalnum(*c) && !strchr("_-+=./:@%", *c))
            return false;
    return true;
}

static const char *escape(Arena *arena, const char *text, const char *characters)
{
    Buffer escaped = {0};
    for (; *text; text++) {
        if (strchr(characters, *text))
            buffer_add_char(&escaped, '\\');
        buffer_add_char(&escaped, *text);
    }
    return buffer_finish(&escaped, arena);
}

static const char *escape_for_nvcc(Arena *arena, const char *text)
{
    return escape(arena, text, "\\,\"");
}

const char *nvcc_quote_define(Arena *arena, const char *define)
{
    // nvcc puts the value between double quotes, and escapes only those.
    return escape_for_nvcc(arena, escape(arena, define, "\\$`"));
}

const char *nvcc_quote_host_flag(Arena *arena, const char *flag)
{
    if (nvcc_text_is_plain(flag))
        return flag;
    return escape_for_nvcc(arena,
                           str_format(arena, "'%s'", str_replace(arena, flag, "'", "'\\''")));
}

char nvcc_unusable_character(const char *path)
{
    const char *found = strpbrk(path, "$`\"\\\n");
    if (!found)
        found = strchr(path_name(path), ','); // it reaches fatbinary's comma-separated lists
    if (!found)
        return '\0';
    return *found;
}

const char *nvcc_take_host_compiler(Arena *arena, StrList flags, StrList *rest)
{
    const char *chosen = NULL;
    for (size_t i = 0; i < flags.count; i++) {
        const char *value = str_after(flags.items[i], "-ccbin");
        if (!value)
            value = str_after(flags.items[i], "--compiler-bindir");
        if (value && *value == '=')
            chosen = value + 1;
        else if (value && !*value && i + 1 < flags.count)
            chosen = flags.items[++i];
        else
            strlist_push(arena, rest, flags.items[i]);
    }
    return chosen;
}
