#include "kernels.h"

#include "row.h"

#include <math.h>
#include <string.h>

// A tile of b stays in the first-level cache while every row of a passes over it.
enum {
    TILE = 64
};

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

const char *kernels_open(const char **device)
{
#ifdef ROW_AVX2
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return "this CPU has no AVX2";
    *device = "CPU with AVX2";
#else
    *device = "CPU";
#endif
    return NULL;
}

const char *kernels_matmul(const float *a, const float *b, float *c, int rows, int depth,
                           int columns)
{
    memset(c, 0, sizeof(float) * rows * columns);
    for (int top = 0; top < depth; top += TILE)
        for (int left = 0; left < columns; left += TILE)
            for (int row = 0; row < rows; row++)
                for (int k = top; k < smaller(top + TILE, depth); k++)
                    row_add_scaled(c + row * columns + left, b + k * columns + left,
                                   a[row * depth + k], smaller(TILE, columns - left));
    return NULL;
}

const char *kernels_softmax(float *matrix, int rows, int columns)
{
    for (float *row = matrix; row < matrix + rows * columns; row += columns) {
        float largest = -INFINITY;
        for (int i = 0; i < columns; i++)
            largest = fmaxf(largest, row[i]);
        for (int i = 0; i < columns; i++)
            row[i] = expf(row[i] - largest);
        float sum = row_sum(row, columns);
        for (int i = 0; i < columns; i++)
            row[i] /= sum;
    }
    return NULL;
}

const char *kernels_sum(const float *values, int count, float *sum)
{
    *sum = row_sum(values, count);
    return NULL;
}
