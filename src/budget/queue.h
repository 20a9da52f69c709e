// One process's waiting steps, most urgent first. A zeroed Queue is empty.
// Each operation takes logarithmic time, since a cold build queues all of its sources at once.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    QUEUE_WINDOW = 128
};

typedef struct QueueEntry QueueEntry;

// The queue's own. It must stay in place from queue_add until queue_remove.
struct QueueEntry {
    void *item;
    float urgency;
    uint32_t serial;  // the lower goes first among equals
    uint8_t weight;   // grows with the logarithm of its memory
    uint8_t lightest; // of this entry and those below it
    QueueEntry *earlier, *later;
};

typedef struct Queue {
    QueueEntry *top; // any one of them
    size_t count;
} Queue;

// No two entries may have the same serial.
void queue_add(Queue *queue, QueueEntry *entry, void *item, double urgency, uint32_t serial,
               uint64_t memory);
void queue_remove(Queue *queue, QueueEntry *entry);
// The few items that other processes need to know of, however many wait: the most urgent, and
// then the most urgent of each lighter weight, to fill gaps. Returns their number.
size_t queue_window(const Queue *queue, void *items[QUEUE_WINDOW]);
