// The memory and text of one selection. src/base aborts when memory runs out, which a library in
// someone else's process may not do.
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

#define POOL_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))
#define POOL_ARRAY(pool, Type, count) ((Type *)pool_alloc((pool), sizeof(Type) * (count)))

typedef struct Pool {
    struct PoolBlock *blocks;
    jmp_buf exhausted; // where a failed allocation jumps. Hold nothing else while allocating
} Pool;

typedef struct Texts {
    const char **items;
    size_t count;
} Texts;

// Zeroed.
void *pool_alloc(Pool *pool, size_t size) __attribute__((returns_nonnull));
void pool_free(Pool *pool);

char *pool_copy(Pool *pool, const char *text, size_t size);
char *pool_lower(Pool *pool, const char *text);
char *pool_format(Pool *pool, const char *format, ...) POOL_FORMAT(2);
// `list`, then the separator unless `list` is empty, then `item`.
const char *pool_append(Pool *pool, const char *list, const char *separator, const char *item);
// Splits at any of the separators, and drops empty pieces.
Texts pool_split(Pool *pool, const char *text, const char *separators);

bool text_is(const char *a, const char *b);
// Whether it is one of the words, which single spaces separate.
bool text_among(const char *text, const char *words);
// What follows `prefix`, or NULL if the text doesn't start so.
const char *text_after(const char *text, const char *prefix);
// Reads digits, and returns what follows them. NULL for a NULL text, no digits or too many.
const char *text_number(const char *text, unsigned *number);
// Whether the text is a number and nothing more.
bool text_is_number(const char *text, unsigned *number);
