#include "store/key_fields.h"

#include <string.h>

static void unescape(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        bool escaped = *in == '\\' && in[1];
        in += escaped;
        *out++ = (char)(escaped && *in == 'n' ? '\n' : *in);
    }
    *out = 0;
}

KeyFields key_fields(Arena *arena, Bytes text)
{
    KeyFields fields = {0};
    for (Bytes line; bytes_next_line(&text, &line);) {
        char *label = str_slice(arena, line.data, line.size);
        char *colon = strstr(label, ": ");
        if (!colon)
            continue;
        *colon = 0;
        unescape(colon + 2);
        VEC_PUSH(arena, &fields, (KeyField){label, colon + 2});
    }
    return fields;
}

bool key_field_is_assignment(KeyField field)
{
    static const char *const LABELS[] = {"variable", "env", "environment", "inherited", NULL};
    return str_among(field.label, LABELS);
}
