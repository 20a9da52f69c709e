#include "document/text.h"

#include <stdint.h>
#include <string.h>

static void add_utf8(Buffer *text, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_add_char(text, (char)(leads[more] | code >> (6 * more)));
    while (more--)
        buffer_add_char(text, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

static uint32_t utf16_unit(const char *data, bool big_endian)
{
    const unsigned char *bytes = (const unsigned char *)data;
    return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

// libyaml reads UTF-16 too, but then its marks lead nowhere in the bytes that hints look at.
// A stray surrogate or odd byte becomes invalid UTF-8, which libyaml reports.
static void add_utf16(Buffer *text, Bytes content, bool big_endian)
{
    for (size_t at = 0; at + 2 <= content.size; at += 2) {
        uint32_t code = utf16_unit(content.data + at, big_endian);
        uint32_t low = at + 4 <= content.size ? utf16_unit(content.data + at + 2, big_endian) : 0;
        if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at += 2;
        }
        add_utf8(text, code);
    }
    if (content.size % 2)
        buffer_add_char(text, '\xff');
}

static void add_as_utf8(Buffer *text, Bytes content)
{
    uint32_t first = content.size >= 2 ? utf16_unit(content.data, true) : 0;
    if (first == 0xfeff || (first && first < 0x100))
        add_utf16(text, content, true);
    else if (first == 0xfffe || (first && (first & 0xff) == 0))
        add_utf16(text, content, false);
    else
        buffer_add_bytes(text, content);
}

// YAML refuses a leading tab even where no indentation is meant.
static void blank_harmless_tabs(char *text, size_t size)
{
    for (char *line = text; line; line = memchr(line, '\n', size - (size_t)(line - text))) {
        line += *line == '\n';
        size_t indent = strspn(line, " \t");
        if (strchr("#\n", line[indent]))
            memset(line, ' ', indent);
    }
}

Bytes text_decode(Arena *arena, Bytes content)
{
    Buffer utf8 = {0};
    add_as_utf8(&utf8, content);
    const char *from = buffer_text(&utf8);
    const char *end = from + utf8.size;
    while (str_starts(from, "\xef\xbb\xbf"))
        from += 3;
    char *text = arena_alloc(arena, utf8.size + 1);
    size_t size = 0;
    for (; from < end; from++)
        if (*from != '\r')
            text[size++] = *from;
        else if (from[1] != '\n')
            text[size++] = '\n';
    buffer_free(&utf8);
    blank_harmless_tabs(text, size);
    return (Bytes){text, size};
}

Cursor cursor_start(Bytes text)
{
    return (Cursor){text.data, text.data + text.size, {1, 1}};
}

static void step(Cursor *cursor)
{
    if (*cursor->next == '\n')
        cursor->at = (Position){cursor->at.line + 1, 1};
    else
        cursor->at.column++;
    do
        cursor->next++;
    while (cursor->next < cursor->end && (*cursor->next & 0xc0) == 0x80);
}

void cursor_move_to(Cursor *cursor, const char *place)
{
    while (cursor->next < place && cursor->next < cursor->end)
        step(cursor);
}

void cursor_seek(Cursor *cursor, Position at)
{
    while (cursor->next < cursor->end &&
           (cursor->at.line < at.line ||
            (cursor->at.line == at.line && cursor->at.column < at.column)))
        step(cursor);
}
