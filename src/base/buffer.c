#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

const char *bytes_find(Bytes bytes, const char *needle)
{
    return bytes.size ? memmem(bytes.data, bytes.size, needle, strlen(needle)) : NULL;
}

bool bytes_next_line(Bytes *rest, Bytes *line)
{
    if (rest->size == 0)
        return false;
    const char *newline = memchr(rest->data, '\n', rest->size);
    *line = (Bytes){rest->data, newline ? (size_t)(newline - rest->data) : rest->size};
    size_t taken = line->size + (newline ? 1 : 0);
    *rest = (Bytes){rest->data + taken, rest->size - taken};
    return true;
}

char *buffer_reserve(Buffer *buffer, size_t size)
{
    size_t needed = buffer->size + size + 1;
    if (!buffer->data || needed > buffer->capacity) {
        size_t doubled = buffer->capacity ? buffer->capacity * 2 : 256;
        buffer->capacity = needed > doubled ? needed : doubled;
        buffer->data = heap_resize(buffer->data, buffer->capacity);
        buffer->data[buffer->size] = '\0';
    }
    return buffer->data + buffer->size;
}

void buffer_commit(Buffer *buffer, size_t size)
{
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add(Buffer *buffer, const void *data, size_t size)
{
    char *room = buffer_reserve(buffer, size);
    if (size)
        memcpy(room, data, size);
    buffer_commit(buffer, size);
}

void buffer_add_bytes(Buffer *buffer, Bytes bytes)
{
    buffer_add(buffer, bytes.data, bytes.size);
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(Buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer_commit(buffer, 1);
}

void buffer_add_replaced(Buffer *buffer, Bytes bytes, const char *old, const char *replacement)
{
    size_t length = strlen(old);
    for (const char *found; length && (found = bytes_find(bytes, old));) {
        size_t before = (size_t)(found - bytes.data);
        buffer_add(buffer, bytes.data, before);
        buffer_add_text(buffer, replacement);
        bytes = (Bytes){found + length, bytes.size - before - length};
    }
    buffer_add_bytes(buffer, bytes);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
{
    enum {
        USUAL_LENGTH = 200
    };
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(buffer_reserve(buffer, USUAL_LENGTH), USUAL_LENGTH, format, arguments);
    if (length >= USUAL_LENGTH)
        vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
    buffer_commit(buffer, length > 0 ? (size_t)length : 0);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer_text(buffer), buffer->size};
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_finish(Buffer *buffer, Arena *arena)
{
    char *text = str_slice(arena, buffer_text(buffer), buffer->size);
    buffer_free(buffer);
    return text;
}

void buffer_clear(Buffer *buffer)
{
    buffer->size = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
