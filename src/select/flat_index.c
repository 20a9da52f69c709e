#include "select/flat_index.h"

#include <string.h>

enum {
    MOST_VARIANTS = 1024,
    MOST_LINES = 1 << 18,
    MOST_LINE_BYTES = 1 << 14
};

#define DAMAGED "is damaged, or isn't Archway's"

static bool add_line(FlatIndex *index, const FlatLine *line)
{
    const char *value = line->values.items[0];
    if (text_is(line->key, "variant")) {
        if (index->count == MOST_VARIANTS)
            return false;
        index->variants[index->count++] = (FlatVariant){value, "", "", line + 1, 0};
    } else if (index->count) {
        FlatVariant *variant = &index->variants[index->count - 1];
        variant->line_count++;
        if (text_is(line->key, "backend"))
            variant->backend = value;
        if (text_is(line->key, "toolkit"))
            variant->toolkit = value;
    } else if (text_is(line->key, "platform")) {
        index->platform = value;
    }
    return true;
}

const char *flat_parse(Pool *pool, const char *content, size_t size, FlatIndex *index)
{
    *index = (FlatIndex){0};
    if (!size || size > FLAT_MOST_BYTES || memchr(content, '\0', size))
        return DAMAGED;
    Texts rows = pool_split(pool, pool_copy(pool, content, size), "\r\n");
    unsigned version;
    if (!rows.count || !text_is_number(text_after(rows.items[0], "archway-variants\t"), &version))
        return DAMAGED;
    if (version > FLAT_VERSION)
        return "was written by a newer Archway, and needs a newer libarchway-select";
    if (rows.count > MOST_LINES || !text_is(rows.items[rows.count - 1], "end"))
        return DAMAGED;

    FlatLine *lines = POOL_ARRAY(pool, FlatLine, rows.count);
    index->variants =
        POOL_ARRAY(pool, FlatVariant, rows.count < MOST_VARIANTS ? rows.count : MOST_VARIANTS);
    for (size_t i = 1; i + 1 < rows.count; i++) {
        Texts fields = pool_split(pool, rows.items[i], "\t");
        if (fields.count < 2 || strlen(rows.items[i]) > MOST_LINE_BYTES)
            return DAMAGED;
        lines[i] = (FlatLine){fields.items[0], {fields.items + 1, fields.count - 1}};
        if (!add_line(index, &lines[i]))
            return DAMAGED;
    }
    return index->platform ? NULL : DAMAGED;
}

const FlatLine *flat_next(const FlatVariant *variant, const char *key, const FlatLine *line)
{
    for (size_t i = line ? (size_t)(line - variant->lines) + 1 : 0; i < variant->line_count; i++)
        if (text_is(variant->lines[i].key, key))
            return &variant->lines[i];
    return NULL;
}

// Whether `name` is the last whole parts of the path's first `length` bytes.
static bool ends_with_parts(const char *path, size_t length, const char *name)
{
    size_t size = strlen(name);
    return size && size <= length && memcmp(path + length - size, name, size) == 0 &&
           (size == length || path[length - size - 1] == '/');
}

const FlatLine *flat_find_file(const FlatVariant *variant, const char *name)
{
    const FlatLine *found = NULL;
    name = text_after(name, "./") ? name + 2 : name;
    for (const FlatLine *line = NULL; (line = flat_next(variant, "file", line));) {
        const char *path = line->values.items[0];
        size_t length = strlen(path);
        bool is_exe = length > 4 && text_is(path + length - 4, ".exe");
        if ((ends_with_parts(path, length, name) ||
             (is_exe && ends_with_parts(path, length - 4, name))) &&
            (!found || length < strlen(found->values.items[0])))
            found = line;
    }
    return found;
}
