#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum {
    BLOCK_SIZE = 0
}; // a block per allocation lets ASan see every overrun
#else
enum {
    BLOCK_SIZE = 16 * 1024
};
#endif

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    alignas(max_align_t) char data[];
} ArenaBlock;

static void *checked(void *memory)
{
    if (!memory) {
        fputs("archway: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *heap_alloc(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *heap_resize(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

static char *add_block(Arena *arena, size_t size)
{
    ArenaBlock *block = heap_alloc(sizeof(ArenaBlock) + size);
    block->older = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(Arena *arena, size_t size)
{
    if (size + 1 > BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || size > arena->left) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->left = BLOCK_SIZE;
    }
    char *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    if (size)
        memcpy(copy, data, size);
    return copy;
}

void arena_adopt(Arena *arena, Arena *other)
{
    ArenaBlock **end = &other->blocks;
    while (*end)
        end = &(*end)->older;
    *end = arena->blocks;
    arena->blocks = other->blocks;
    *other = (Arena){0};
}

void arena_free(Arena *arena)
{
    for (ArenaBlock *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (Arena){0};
}
