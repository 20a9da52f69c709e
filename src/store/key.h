// A cache key: labelled fields of text, so that two keys can be compared line by line.
#pragma once

#include "format/digest.h"

// A zeroed Key has no fields.
typedef struct Key {
    Buffer text; // a line per field: label, ": ", and the value with `\` and newline escaped
} Key;

void key_add(Key *key, const char *label, const char *value);
void key_add_list(Key *key, const char *label, StrList values);
void key_add_digest(Key *key, const char *label, Digest digest);
bool key_is_empty(const Key *key);
Digest key_digest(const Key *key);
void key_free(Key *key);
