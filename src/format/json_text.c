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

void json_put_texts(json_t *object, const char *name, StrList texts)
{
    if (texts.count)
        json_object_set_new(object, name, json_of_texts(texts));
}

bool json_get_texts(Arena *arena, const json_t *object, const char *name, StrList *texts)
{
    const json_t *array = json_object_get(object, name);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text)
            return false;
        strlist_push(arena, texts, str_copy(arena, text));
    }
    return !array || json_is_array(array);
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
