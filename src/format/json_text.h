// Text into JSON. JSON holds only UTF-8, and file names need not be that.
#pragma once

#include "base/buffer.h"

#include <jansson.h>

// null for NULL. In text that isn't UTF-8, every byte above ASCII becomes "?".
json_t *json_of_text(const char *text);
json_t *json_of_texts(StrList texts);
// Appends the value as one line, and releases it.
void json_add_line(Buffer *out, json_t *value);
