// Text into JSON. JSON holds only UTF-8, and file names need not be that.
#pragma once

#include "base/buffer.h"

#include <jansson.h>

// null for NULL. In text that isn't UTF-8, every byte above ASCII becomes "?".
json_t *json_of_text(const char *text);
json_t *json_of_texts(StrList texts);
// An empty list is left out.
void json_put_texts(json_t *object, const char *name, StrList texts);
// Appends copies to `texts`. False if the member is there and is no list of strings.
bool json_get_texts(Arena *arena, const json_t *object, const char *name, StrList *texts);
// Appends the value as one line, and releases it.
void json_add_line(Buffer *out, json_t *value);
