// A built file as named parts, in a form that is free of module ids and of layout.
#pragma once

#include "base/buffer.h"
#include "format/elf.h"

typedef struct ListingPart {
    const char *name;
    Bytes content;
    bool text;    // a difference is told by line, not by byte
    size_t order; // keeps parts of one name in the file's order
} ListingPart;

typedef VEC(ListingPart) Listing;

void listing_add(Arena *arena, Listing *listing, const char *name, Bytes content, bool text);
// Moves the buffer's content into the arena.
void listing_add_buffer(Arena *arena, Listing *listing, const char *name, Buffer *content,
                        bool text);
// The first difference as one line, or NULL. Sorts both.
const char *listing_difference(Arena *arena, Listing ours, Listing plain);

// A host object without its device code, or a cubin.
bool listing_of_elf(Arena *arena, const Elf *elf, Listing *listing, Error *error);
void listing_of_ptx(Arena *arena, Bytes ptx, Listing *listing);
