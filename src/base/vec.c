#include "base/vec.h"

#include <string.h>

void *vec_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? *capacity * 2 : 4;
    void *moved = arena_alloc(arena, larger * item_size);
    if (*capacity)
        memcpy(moved, items, *capacity * item_size);
    *capacity = larger;
    return moved;
}
