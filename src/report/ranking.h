// Indexes with a number to sort or queue them by.
#pragma once

#include "base/vec.h"

#include <stdint.h>

typedef struct Ranked {
    double rank;
    uint32_t index;
} Ranked;

typedef VEC(Ranked) Ranking;

// Lowest rank first, then lowest index.
void ranking_sort(Ranking ranking);
// As a heap in the same order.
void ranking_push(Arena *arena, Ranking *heap, Ranked item);
Ranked ranking_pop(Ranking *heap);

// fmax and fmin would make every launcher load libm.
static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}
