#include "inspect/listing.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUOTE_LIMIT = 120
};

void listing_add(Arena *arena, Listing *listing, const char *name, Bytes content, bool text)
{
    VEC_PUSH(arena, listing, (ListingPart){name, content, text, listing->count});
}

void listing_add_buffer(Arena *arena, Listing *listing, const char *name, Buffer *content,
                        bool text)
{
    size_t size = content->size;
    listing_add(arena, listing, name, (Bytes){buffer_finish(content, arena), size}, text);
}

static int compare_parts(const void *left, const void *right)
{
    const ListingPart *a = left, *b = right;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : (a->order > b->order) - (a->order < b->order);
}

static void sort(Listing listing)
{
    if (listing.count > 0)
        qsort(listing.items, listing.count, sizeof(ListingPart), compare_parts);
}

static const char *line_around(Arena *arena, Bytes text, size_t at)
{
    size_t start = at, end = at;
    while (start > 0 && text.data[start - 1] != '\n' && at - start < QUOTE_LIMIT / 2)
        start--;
    while (end < text.size && text.data[end] != '\n' && end - start < QUOTE_LIMIT)
        end++;
    while (start < end && (text.data[start] == ' ' || text.data[start] == '\t'))
        start++;
    return str_slice(arena, text.data + start, end - start);
}

static const char *describe(Arena *arena, const ListingPart *ours, const ListingPart *plain)
{
    size_t at = 0;
    while (at < ours->content.size && at < plain->content.size &&
           ours->content.data[at] == plain->content.data[at])
        at++;
    if (!ours->text)
        return str_format(arena, "%s differs at byte %zu", ours->name, at);
    return str_format(arena, "%s has \"%s\" where the plain compiler's has \"%s\"", ours->name,
                      line_around(arena, ours->content, at),
                      line_around(arena, plain->content, at));
}

const char *listing_difference(Arena *arena, Listing ours, Listing plain)
{
    sort(ours);
    sort(plain);
    // A part that only one side has explains more than the changes that follow from it.
    for (size_t i = 0; i < ours.count || i < plain.count; i++) {
        int order = i == ours.count    ? 1
                    : i == plain.count ? -1
                                       : strcmp(ours.items[i].name, plain.items[i].name);
        if (order > 0)
            return str_format(arena, "%s is missing", plain.items[i].name);
        if (order < 0)
            return str_format(arena, "%s isn't in the plain compiler's output", ours.items[i].name);
    }
    for (size_t i = 0; i < ours.count; i++)
        if (!bytes_equal(ours.items[i].content, plain.items[i].content))
            return describe(arena, &ours.items[i], &plain.items[i]);
    return NULL;
}
