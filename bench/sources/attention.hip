// Attention with a running softmax, as a HIP file. Its loops unroll, so that larger values of HEAD
// move the time from clang's front end to its optimiser.
#include "launch.h"

#ifndef HEAD
#define HEAD 32
#endif

template <int SIZE>
__global__ void attend(const float *queries, const float *keys, float *out, int length)
{
    float sum[SIZE] = {}, top = -INFINITY, total = 0;
    for (int row = 0; row < length; row++) {
        float score = 0;
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            score += queries[threadIdx.x * SIZE + i] * keys[row * SIZE + i];
        score += __shfl_xor(score, 1);
        float keep = expf(top - fmaxf(top, score));
        top = fmaxf(top, score);
        total = total * keep + expf(score - top);
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            sum[i] = sum[i] * keep + expf(score - top) * keys[row * SIZE + i];
    }
#pragma unroll
    for (int i = 0; i < SIZE; i++)
        out[threadIdx.x * SIZE + i] = sum[i] / total;
}

bool attention(const float *queries, const float *keys, float *out, int length, bool wide)
{
    if (wide)
        attend<2 * HEAD><<<1, 64>>>(queries, keys, out, length);
    else
        attend<HEAD><<<1, 64>>>(queries, keys, out, length);
    return launched();
}
