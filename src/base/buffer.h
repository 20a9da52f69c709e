// Runs of bytes: a borrowed view, and a growable buffer on the heap.
#pragma once

#include "base/str.h"

#include <stdarg.h>

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

Bytes bytes_of(const char *text);
bool bytes_equal(Bytes a, Bytes b);
// The first occurrence of `needle`, or NULL.
const char *bytes_find(Bytes bytes, const char *needle);
// Takes the next line, without its newline, off the front of `rest`.
bool bytes_next_line(Bytes *rest, Bytes *line);

// A zeroed Buffer is empty. Once anything was added, a NUL follows the content.
typedef struct Buffer {
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_add(Buffer *buffer, const void *data, size_t size);
void buffer_add_bytes(Buffer *buffer, Bytes bytes);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_char(Buffer *buffer, char c);
void buffer_add_replaced(Buffer *buffer, Bytes bytes, const char *old, const char *replacement);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// Room for `size` more bytes. Write there, then call buffer_commit with the number written.
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_commit(Buffer *buffer, size_t size);

// Neither view is ever NULL.
Bytes buffer_bytes(const Buffer *buffer);
const char *buffer_text(const Buffer *buffer);
// Moves the content into the arena and frees the buffer.
char *buffer_finish(Buffer *buffer, Arena *arena);
void buffer_clear(Buffer *buffer);
void buffer_free(Buffer *buffer);
