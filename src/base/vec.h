// Growable arrays in an arena. A zeroed vector is empty.
#pragma once

#include "base/arena.h"

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Evaluates `vec` several times. Pointers into the vector don't survive a push.
#define VEC_PUSH(arena, vec, ...)                                                                  \
    do {                                                                                           \
        if ((vec)->count == (vec)->capacity)                                                       \
            (vec)->items = vec_grow((arena), (vec)->items, &(vec)->capacity,                       \
                                    sizeof(__typeof__((vec)->items[0])));                          \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *vec_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));
