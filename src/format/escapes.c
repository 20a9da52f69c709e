#include "format/escapes.h"

// The length of the sequence at the start of `rest`, or 0.
static size_t sequence_length(Bytes rest)
{
    if (rest.size < 3 || rest.data[0] != '\033')
        return 0;
    for (size_t i = 2; i < rest.size && rest.data[i] != '\n'; i++) {
        char c = rest.data[i];
        if (rest.data[1] == '[' && c >= '@')
            return i + 1;
        if (rest.data[1] == ']' && (c == '\a' || (c == '\\' && rest.data[i - 1] == '\033')))
            return i + 1;
    }
    return 0;
}

void escapes_strip(Buffer *text)
{
    size_t kept = 0;
    for (size_t at = 0; at < text->size;) {
        size_t skipped = sequence_length((Bytes){text->data + at, text->size - at});
        if (!skipped)
            text->data[kept++] = text->data[at];
        at += skipped ? skipped : 1;
    }
    text->size = kept;
    if (text->data)
        text->data[kept] = '\0';
}
