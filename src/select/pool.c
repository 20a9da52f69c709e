#include "select/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct PoolBlock {
    struct PoolBlock *next;
    max_align_t content[];
} PoolBlock;

void *pool_alloc(Pool *pool, size_t size)
{
    PoolBlock *block = calloc(1, sizeof *block + size);
    if (!block)
        longjmp(pool->exhausted, 1);
    block->next = pool->blocks;
    pool->blocks = block;
    return block->content;
}

void pool_free(Pool *pool)
{
    while (pool->blocks) {
        PoolBlock *block = pool->blocks;
        pool->blocks = block->next;
        free(block);
    }
}

char *pool_copy(Pool *pool, const char *text, size_t size)
{
    return memcpy(pool_alloc(pool, size + 1), text, size);
}

// Not tolower, which follows the application's locale.
char *pool_lower(Pool *pool, const char *text)
{
    char *lower = pool_copy(pool, text, strlen(text));
    for (char *c = lower; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return lower;
}

char *pool_format(Pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = pool_alloc(pool, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *pool_append(Pool *pool, const char *list, const char *separator, const char *item)
{
    return *list ? pool_format(pool, "%s%s%s", list, separator, item) : item;
}

Texts pool_split(Pool *pool, const char *text, const char *separators)
{
    size_t most = 1;
    for (const char *c = text; (c = strpbrk(c, separators)); c++)
        most++;
    Texts pieces = {POOL_ARRAY(pool, const char *, most), 0};
    char *rest = pool_copy(pool, text, strlen(text));
    while (*(rest += strspn(rest, separators))) {
        pieces.items[pieces.count++] = rest;
        rest += strcspn(rest, separators);
        if (*rest)
            *rest++ = '\0';
    }
    return pieces;
}

bool text_is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_among(const char *text, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(text, words, length) == 0 && !text[length])
            return true;
    }
    return false;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_number(const char *text, unsigned *number)
{
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (!digits || digits > 9)
        return NULL;
    *number = (unsigned)strtoul(text, NULL, 10);
    return text + digits;
}

bool text_is_number(const char *text, unsigned *number)
{
    const char *rest = text_number(text, number);
    return rest && !*rest;
}
