// Runs each kernel of the library beside it, and checks the results against plain loops.
// Exits 0 if all are right, 1 if not, and 77 if this machine can't run the variant.
#include "kernels.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    EXIT_NO_DEVICE = 77
};
// None is a multiple of a tile or a vector, so that the edges are checked too.
enum {
    ROWS = 67,
    DEPTH = 131,
    COLUMNS = 203
};
static const double TOLERANCE = 1e-4;

static float a[ROWS * DEPTH], b[DEPTH * COLUMNS], result[ROWS * COLUMNS];
static double expected[ROWS * COLUMNS];

// Numbers from 0 to `limit`, the same in every run.
static void fill(float *values, int count, float limit)
{
    static unsigned state = 1;
    for (int i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = limit * (float)(state >> 8) / (1 << 24);
    }
}

static bool report(const char *name, const char *failure, int count)
{
    if (failure) {
        printf("%-8s FAILED: %s\n", name, failure);
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (!(fabs(result[i] - expected[i]) <= TOLERANCE * expected[i])) {
            printf("%-8s WRONG: value %d is %g, not %g\n", name, i, result[i], expected[i]);
            return false;
        }
    }
    printf("%-8s ok\n", name);
    return true;
}

static bool check_matmul(void)
{
    fill(a, ROWS * DEPTH, 1);
    fill(b, DEPTH * COLUMNS, 1);
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        expected[i] = 0;
        for (int k = 0; k < DEPTH; k++)
            expected[i] += (double)a[i / COLUMNS * DEPTH + k] * b[k * COLUMNS + i % COLUMNS];
    }
    return report("matmul", kernels_matmul(a, b, result, ROWS, DEPTH, COLUMNS), ROWS * COLUMNS);
}

static bool check_softmax(void)
{
    fill(result, ROWS * COLUMNS, 20);
    for (int start = 0; start < ROWS * COLUMNS; start += COLUMNS) {
        double sum = 0;
        for (int i = start; i < start + COLUMNS; i++)
            sum += expected[i] = exp((double)result[i]);
        for (int i = start; i < start + COLUMNS; i++)
            expected[i] /= sum;
    }
    return report("softmax", kernels_softmax(result, ROWS, COLUMNS), ROWS * COLUMNS);
}

static bool check_sum(void)
{
    fill(b, DEPTH * COLUMNS, 1);
    expected[0] = 0;
    for (int i = 0; i < DEPTH * COLUMNS; i++)
        expected[0] += b[i];
    return report("sum", kernels_sum(b, DEPTH * COLUMNS, result), 1);
}

int main(void)
{
    const char *device = NULL, *failure = kernels_open(&device);
    if (failure) {
        fprintf(stderr, "runner: nothing was checked: %s\n", failure);
        return EXIT_NO_DEVICE;
    }
    printf("running on %s\n", device);
    int right = check_matmul();
    right += check_softmax();
    right += check_sum();
    return right == 3 ? 0 : 1;
}
