#include "budget/queue.h"

#include <stdbool.h>
#include <string.h>

enum {
    MOST_URGENT = 32,
    PER_WEIGHT = 4
};

// Two steps to each doubling.
static uint8_t weight_of(uint64_t memory)
{
    uint8_t weight = 0;
    for (memory >>= 23; memory > 3; memory >>= 1)
        weight += 2;
    return weight + (uint8_t)memory;
}

// The most urgent is last, where it is cheapest to remove.
static size_t place_of(const Queue *queue, QueueEntry entry)
{
    size_t low = 0;
    for (size_t high = queue->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const QueueEntry *other = &queue->items[middle];
        bool before = other->urgency != entry.urgency ? other->urgency < entry.urgency
                                                      : other->serial > entry.serial;
        if (before)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

QueueEntry queue_add(Arena *arena, Queue *queue, void *item, double urgency, uint32_t serial,
                     uint64_t memory)
{
    QueueEntry entry = {item, (float)urgency, serial, weight_of(memory)};
    size_t at = place_of(queue, entry);
    VEC_PUSH(arena, queue, entry);
    memmove(&queue->items[at + 1], &queue->items[at], (queue->count - 1 - at) * sizeof entry);
    queue->items[at] = entry;
    return entry;
}

void queue_remove(Queue *queue, QueueEntry entry)
{
    size_t at = place_of(queue, entry);
    memmove(&queue->items[at], &queue->items[at + 1], (--queue->count - at) * sizeof entry);
}

size_t queue_window(const Queue *queue, void *items[QUEUE_WINDOW])
{
    size_t count = 0;
    uint8_t lightest[PER_WEIGHT]; // of those taken, rising
    memset(lightest, UINT8_MAX, sizeof lightest);
    for (size_t i = queue->count; i-- > 0 && count < QUEUE_WINDOW;) {
        uint8_t weight = queue->items[i].weight;
        if (count >= MOST_URGENT && weight >= lightest[PER_WEIGHT - 1])
            continue;
        items[count++] = queue->items[i].item;
        for (size_t at = 0; at < PER_WEIGHT; at++) {
            uint8_t heavier = weight < lightest[at] ? lightest[at] : weight;
            lightest[at] = weight < lightest[at] ? weight : lightest[at];
            weight = heavier;
        }
    }
    return count;
}
