// A key's text, read back into its fields.
#pragma once

#include "base/buffer.h"

typedef struct KeyField {
    const char *label, *value;
} KeyField;

typedef VEC(KeyField) KeyFields;

// Passes over lines with no label.
KeyFields key_fields(Arena *arena, Bytes text);
// Whether the field's value is NAME=VALUE, or the NAME of a variable that is unset.
bool key_field_is_assignment(KeyField field);
