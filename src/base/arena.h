// Memory that is handed out piece by piece and freed all at once.
#pragma once

#include <stddef.h>

// A zeroed Arena is empty and ready.
typedef struct Arena {
    struct ArenaBlock *blocks; // newest first
    char *next;                // free space in the newest shared block
    size_t left;               // bytes at `next`
} Arena;

// Returns zeroed memory. Like every allocation in Archway, it aborts when there is none.
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
// Takes over all that `other` handed out, and leaves it empty.
void arena_adopt(Arena *arena, Arena *other);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc((arena), sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc((arena), sizeof(Type) * (count)))

// For the few objects that are freed one by one, with free().
void *heap_alloc(size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *memory, size_t size) __attribute__((returns_nonnull));
