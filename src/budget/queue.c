// A treap: a search tree by urgency that is also a heap by a scrambled serial, which balances it.
#include "budget/queue.h"

#include "format/checksum.h"

#include <stdbool.h>
#include <string.h>

enum {
    MOST_URGENT = 32,
    PER_WEIGHT = 4
};

typedef struct Window {
    void **items;
    size_t count;
    uint8_t lightest[PER_WEIGHT]; // of those taken, rising
} Window;

// Two steps to each doubling.
static uint8_t weight_of(uint64_t memory)
{
    uint8_t weight = 0;
    for (memory >>= 23; memory > 3; memory >>= 1)
        weight += 2;
    return weight + (uint8_t)memory;
}

static bool goes_before(const QueueEntry *a, const QueueEntry *b)
{
    return a->urgency != b->urgency ? a->urgency > b->urgency : a->serial < b->serial;
}

static uint64_t rank_of(const QueueEntry *entry)
{
    return checksum_of((Bytes){(const char *)&entry->serial, sizeof entry->serial}, 0);
}

static QueueEntry *reweighed(QueueEntry *tree)
{
    tree->lightest = tree->weight;
    if (tree->earlier && tree->earlier->lightest < tree->lightest)
        tree->lightest = tree->earlier->lightest;
    if (tree->later && tree->later->lightest < tree->lightest)
        tree->lightest = tree->later->lightest;
    return tree;
}

// All of `first` goes before all of `second`.
static QueueEntry *join(QueueEntry *first, QueueEntry *second)
{
    if (!first || !second)
        return first ? first : second;
    if (rank_of(first) > rank_of(second)) {
        first->later = join(first->later, second);
        return reweighed(first);
    }
    second->earlier = join(first, second->earlier);
    return reweighed(second);
}

// Into what goes before `entry` and what goes after. `entry` itself is in neither.
static void split(QueueEntry *tree, const QueueEntry *entry, QueueEntry **first,
                  QueueEntry **second)
{
    if (!tree || tree == entry) {
        *first = tree ? tree->earlier : NULL;
        *second = tree ? tree->later : NULL;
    } else if (goes_before(tree, entry)) {
        split(tree->later, entry, &tree->later, second);
        *first = reweighed(tree);
    } else {
        split(tree->earlier, entry, first, &tree->earlier);
        *second = reweighed(tree);
    }
}

void queue_add(Queue *queue, QueueEntry *entry, void *item, double urgency, uint32_t serial,
               uint64_t memory)
{
    *entry = (QueueEntry){item, (float)urgency, serial, .weight = weight_of(memory)};
    QueueEntry *first, *second;
    split(queue->top, entry, &first, &second);
    queue->top = join(join(first, reweighed(entry)), second);
    queue->count++;
}

void queue_remove(Queue *queue, QueueEntry *entry)
{
    QueueEntry *first, *second;
    split(queue->top, entry, &first, &second);
    queue->top = join(first, second);
    queue->count--;
}

static bool has_room_for(const Window *window, uint8_t weight)
{
    return window->count < MOST_URGENT ||
           (window->count < QUEUE_WINDOW && weight < window->lightest[PER_WEIGHT - 1]);
}

static void take(Window *window, const QueueEntry *entry)
{
    window->items[window->count++] = entry->item;
    uint8_t weight = entry->weight;
    for (size_t at = 0; at < PER_WEIGHT; at++) {
        uint8_t heavier = weight < window->lightest[at] ? window->lightest[at] : weight;
        window->lightest[at] = weight < window->lightest[at] ? weight : window->lightest[at];
        weight = heavier;
    }
}

static void fill(Window *window, const QueueEntry *tree)
{
    for (; tree && has_room_for(window, tree->lightest); tree = tree->later) {
        fill(window, tree->earlier);
        if (has_room_for(window, tree->weight))
            take(window, tree);
    }
}

size_t queue_window(const Queue *queue, void *items[QUEUE_WINDOW])
{
    Window window = {.items = items};
    memset(window.lightest, UINT8_MAX, sizeof window.lightest);
    fill(&window, queue->top);
    return window.count;
}
