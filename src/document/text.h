// A file's bytes as UTF-8, and places in them.
#pragma once

#include "base/buffer.h"
#include "document/position.h"

// Gives UTF-8 with no byte-order mark and '\n' line ends, in which lines and columns are those
// that an editor shows. A NUL follows it.
Bytes text_decode(Arena *arena, Bytes content);

typedef struct Cursor {
    const char *next, *end;
    Position at; // of `next`
} Cursor;

Cursor cursor_start(Bytes text);
// Both only go forwards, and stop at the end.
void cursor_move_to(Cursor *cursor, const char *place);
void cursor_seek(Cursor *cursor, Position at);
