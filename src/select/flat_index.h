// Reads variants.idx. dist/flat_index.h describes the format, and writes it.
#pragma once

#include "select/notation.h"

enum {
    FLAT_VERSION = 1,
    FLAT_MOST_BYTES = 16 << 20
};

typedef struct FlatLine {
    const char *key;
    Texts values; // at least one
} FlatLine;

typedef struct FlatVariant {
    const char *name, *backend;
    const char *toolkit; // or ""
    const FlatLine *lines;
    size_t line_count;
} FlatVariant;

typedef struct FlatIndex {
    const char *platform;
    FlatVariant *variants;
    size_t count;
} FlatIndex;

// Returns NULL, or what is wrong, to follow the file's name.
const char *flat_parse(Pool *pool, const char *content, size_t size, FlatIndex *index);
// The variant's next line with this key after `line`, or its first if that is NULL.
const FlatLine *flat_next(const FlatVariant *variant, const char *key, const FlatLine *line);
// The line of its file with the shortest path that ends with `name`, or NULL.
const FlatLine *flat_find_file(const FlatVariant *variant, const char *name);
