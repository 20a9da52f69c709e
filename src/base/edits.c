#include "base/edits.h"

#include <string.h>

uint64_t edits_size(Edits edits, uint64_t size)
{
    for (size_t i = 0; i < edits.count; i++)
        if (edits.items[i].offset + edits.items[i].bytes.size > size)
            size = edits.items[i].offset + edits.items[i].bytes.size;
    return size;
}

static void overlay(Edit edit, uint64_t offset, char *piece, size_t size)
{
    uint64_t start = edit.offset > offset ? edit.offset : offset;
    uint64_t end = edit.offset + edit.bytes.size;
    if (end > offset + size)
        end = offset + size;
    if (start < end)
        memcpy(piece + (start - offset), edit.bytes.data + (start - edit.offset), end - start);
}

void edits_read(Edits edits, Bytes original, uint64_t offset, char *piece, size_t size)
{
    if (offset + size > original.size)
        memset(piece, 0, size);
    overlay((Edit){0, original}, offset, piece, size);
    for (size_t i = 0; i < edits.count; i++)
        overlay(edits.items[i], offset, piece, size);
}

bool edits_match(Edits edits, Bytes original, Bytes candidate)
{
    if (edits_size(edits, original.size) != candidate.size)
        return false;
    char piece[32 * 1024];
    for (size_t at = 0; at < candidate.size; at += sizeof piece) {
        size_t size = candidate.size - at < sizeof piece ? candidate.size - at : sizeof piece;
        edits_read(edits, original, at, piece, size);
        if (memcmp(piece, candidate.data + at, size) != 0)
            return false;
    }
    return true;
}
