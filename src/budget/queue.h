// One process's waiting steps, most urgent first. A zeroed Queue is empty.
#pragma once

#include "base/vec.h"

#include <stdint.h>

enum {
    QUEUE_WINDOW = 128
};

typedef struct QueueEntry {
    void *item;
    float urgency;
    uint32_t serial; // the lower goes first among equals
    uint8_t weight;  // grows with the logarithm of its memory
} QueueEntry;

typedef VEC(QueueEntry) Queue;

// Returns the entry, for queue_remove.
QueueEntry queue_add(Arena *arena, Queue *queue, void *item, double urgency, uint32_t serial,
                     uint64_t memory);
void queue_remove(Queue *queue, QueueEntry entry);
// The few items that other processes need to know of, however many wait: the most urgent, and
// then the most urgent of each lighter weight, to fill gaps. Returns their number.
size_t queue_window(const Queue *queue, void *items[QUEUE_WINDOW]);
