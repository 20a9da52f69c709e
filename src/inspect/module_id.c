#include "inspect/module_id.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char ERASED[] = "<id>";
static const char STATIC_PREFIX[] = "__nv_static_"; // then the id's length, "_" and the id
static const char STUB_PREFIX[] = "__device_stub_"; // then a kernel's mangled name
// A mangled length comes before these, and counts them and the id.
static const char *const NAMESPACES[] = {"_GLOBAL__N_", "_INTERNAL"};
// These names end with the id.
static const char *const WRAPPERS[] = {"__fatbinwrap", "__cudaRegisterLinkedBinary"};

enum {
    HASH_DIGITS = 8,
    LENGTH_DIGITS = 4
};

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static size_t name_length(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && is_name_character(*at))
        at++;
    return (size_t)(at - start);
}

static size_t take_number(const char **at, const char *end)
{
    size_t number = 0;
    for (int i = 0; i < LENGTH_DIGITS && *at < end && is_digit(**at); i++)
        number = number * 10 + (size_t)(*(*at)++ - '0');
    return number;
}

static bool is_id(const char *at, size_t length)
{
    const char *end = at + length;
    if (length < HASH_DIGITS + 4 || at[0] != '_' || at[HASH_DIGITS + 1] != '_')
        return false;
    for (size_t i = 1; i <= HASH_DIGITS; i++)
        if (!isxdigit((unsigned char)at[i]))
            return false;
    at += HASH_DIGITS + 2;
    size_t file_length = take_number(&at, end);
    return file_length > 0 && (size_t)(end - at) > file_length + 2 && at[0] == '_' &&
           at[file_length + 1] == '_';
}

static bool add_if_id(Arena *arena, const char *at, size_t length, const char *end, StrList *ids)
{
    if (length > name_length(at, end) || !is_id(at, length))
        return false;
    for (size_t i = 0; i < ids->count; i++)
        if (bytes_equal(bytes_of(ids->items[i]), (Bytes){at, length}))
            return true;
    strlist_push(arena, ids, str_slice(arena, at, length));
    return true;
}

// The place after the next `word` at or after `at`, or NULL.
static const char *after_next(const char *at, const char *end, const char *word)
{
    const char *found = bytes_find((Bytes){at, (size_t)(end - at)}, word);
    return found ? found + strlen(word) : NULL;
}

static void find_in_namespaces(Arena *arena, Bytes text, const char *prefix, StrList *ids)
{
    const char *end = text.data + text.size;
    for (const char *id = text.data; (id = after_next(id, end, prefix));) {
        const char *name = id - strlen(prefix);
        // The name before may end with digits too, so the shortest reading that fits wins.
        for (ptrdiff_t digits = 1; digits <= LENGTH_DIGITS; digits++) {
            if (digits > name - text.data || !is_digit(name[-digits]))
                break;
            const char *number = name - digits;
            size_t length = take_number(&number, name);
            if (length > strlen(prefix) && add_if_id(arena, id, length - strlen(prefix), end, ids))
                break;
        }
    }
}

void module_ids_find(Arena *arena, Bytes text, StrList *ids)
{
    const char *end = text.data + text.size;
    for (size_t i = 0; i < COUNT_OF(NAMESPACES); i++)
        find_in_namespaces(arena, text, NAMESPACES[i], ids);
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
        for (const char *id = text.data; (id = after_next(id, end, WRAPPERS[i]));)
            add_if_id(arena, id, name_length(id, end), end, ids);
    for (const char *at = text.data; (at = after_next(at, end, STATIC_PREFIX));) {
        size_t length = take_number(&at, end);
        if (at < end)
            add_if_id(arena, at + 1, length, end, ids);
    }
}

bool module_ids_occur(StrList ids, Bytes text)
{
    for (size_t i = 0; i < ids.count; i++)
        if (bytes_find(text, ids.items[i]))
            return true;
    return false;
}

static void cut(Buffer *out, size_t at, size_t length)
{
    memmove(out->data + at, out->data + at + length, out->size - at - length + 1);
    out->size -= length;
}

// If `out` ends with `number` and then `word`, removes the number.
static void cut_number_before(Buffer *out, size_t number, const char *word)
{
    char ending[64];
    size_t length = (size_t)snprintf(ending, sizeof ending, "%zu%s", number, word);
    if (out->size >= length && memcmp(out->data + out->size - length, ending, length) == 0)
        cut(out, out->size - length, length - strlen(word));
}

// A kernel's stub is named after the kernel's mangled name, and is then mangled itself.
static void cut_stub_length(Buffer *out)
{
    size_t start = out->size;
    while (start > 0 && is_name_character(out->data[start - 1]))
        start--;
    const char *stub =
        bytes_find((Bytes){buffer_text(out) + start, out->size - start}, STUB_PREFIX);
    if (!stub)
        return;
    size_t end = (size_t)(stub - out->data), digits = end;
    while (digits > start && is_digit(out->data[digits - 1]))
        digits--;
    cut(out, digits, end - digits);
}

static void erase_one(const char *id, Bytes text, Buffer *out)
{
    size_t length = strlen(id);
    for (const char *at; (at = bytes_find(text, id));) {
        size_t before = (size_t)(at - text.data);
        buffer_add(out, text.data, before);
        for (size_t i = 0; i < COUNT_OF(NAMESPACES); i++)
            cut_number_before(out, strlen(NAMESPACES[i]) + length, NAMESPACES[i]);
        cut_number_before(out, length, "_");
        cut_stub_length(out);
        buffer_add_text(out, ERASED);
        text = (Bytes){at + length, text.size - before - length};
    }
    buffer_add_bytes(out, text);
}

void module_ids_erase(StrList ids, Bytes text, Buffer *out)
{
    Buffer previous = {0};
    for (size_t i = 0; i < ids.count; i++) {
        if (!bytes_find(text, ids.items[i]))
            continue;
        Buffer next = {0};
        erase_one(ids.items[i], text, &next);
        buffer_free(&previous);
        previous = next;
        text = buffer_bytes(&previous);
    }
    buffer_add_bytes(out, text);
    buffer_free(&previous);
}
