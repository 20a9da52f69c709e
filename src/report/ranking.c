#include "report/ranking.h"

#include <stdbool.h>
#include <stdlib.h>

static bool precedes(Ranked a, Ranked b)
{
    return a.rank != b.rank ? a.rank < b.rank : a.index < b.index;
}

static int compare(const void *a, const void *b)
{
    return precedes(*(const Ranked *)b, *(const Ranked *)a) -
           precedes(*(const Ranked *)a, *(const Ranked *)b);
}

void ranking_sort(Ranking ranking)
{
    if (ranking.count)
        qsort(ranking.items, ranking.count, sizeof(Ranked), compare);
}

void ranking_push(Arena *arena, Ranking *heap, Ranked item)
{
    VEC_PUSH(arena, heap, item);
    size_t at = heap->count - 1;
    for (; at && precedes(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

Ranked ranking_pop(Ranking *heap)
{
    Ranked first = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && precedes(heap->items[child + 1], heap->items[child]);
        if (!precedes(heap->items[child], last))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}
