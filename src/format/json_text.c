#include "format/json_text.h"

json_t *json_of_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    Buffer plain = {0};
    for (const char *c = text; c && *c; c++)
        buffer_add(&plain, (unsigned char)*c < 0x80 ? c : "?", 1);
    value = json_string(buffer_text(&plain));
    buffer_free(&plain);
    return value;
}

json_t *json_of_texts(StrList texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts.count; i++)
        json_array_append_new(array, json_of_text(texts.items[i]));
    return array;
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buffer_add(out, piece, size);
    return 0;
}

void json_add_line(Buffer *out, json_t *value)
{
    json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(14));
    buffer_add_char(out, '\n');
    json_decref(value);
}
