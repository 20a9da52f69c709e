// Attention with a running softmax, for several head sizes and storage formats. The loops unroll,
// so nearly all of the compile is spent in the optimiser and in ptxas.
#include "common.cuh"

template <int HEAD, int QUERIES, class Block>
__global__ void __launch_bounds__(WARP)
    attend(const float *__restrict__ queries, const Block *__restrict__ keys,
           const Block *__restrict__ values, float *__restrict__ out, int length, float scale)
{
    constexpr int SLICE = HEAD / WARP, BATCH = 4;
    float query[QUERIES][SLICE], sum[QUERIES][SLICE] = {}, top[QUERIES], total[QUERIES] = {};
    size_t first = size_t(blockIdx.x) * QUERIES * HEAD + threadIdx.x;
#pragma unroll
    for (int q = 0; q < QUERIES; q++) {
        top[q] = -INFINITY;
#pragma unroll
        for (int i = 0; i < SLICE; i++)
            query[q][i] = scale * queries[first + q * HEAD + i * WARP];
    }

    for (int start = 0; start < length; start += BATCH) {
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            size_t row = size_t(start + k) * HEAD + threadIdx.x;
#pragma unroll
            for (int q = 0; q < QUERIES; q++) {
                float score = 0;
#pragma unroll
                for (int i = 0; i < SLICE; i++)
                    score += query[q][i] * weight(keys, row + i * WARP);
                score = warp_sum(score);
                float new_top = fmaxf(top[q], score);
                float keep = expf(top[q] - new_top), share = expf(score - new_top);
                top[q] = new_top;
                total[q] = total[q] * keep + share;
#pragma unroll
                for (int i = 0; i < SLICE; i++)
                    sum[q][i] = sum[q][i] * keep + share * weight(values, row + i * WARP);
            }
        }
    }

#pragma unroll
    for (int q = 0; q < QUERIES; q++)
#pragma unroll
        for (int i = 0; i < SLICE; i++)
            out[first + q * HEAD + i * WARP] = sum[q][i] / total[q];
}

struct Attention {
    const float *queries;
    const void *keys, *values;
    float *out;
    int head, count, length, bits;
};

template <int HEAD, int QUERIES, class Block>
static void launch(Context &context, const Attention &job)
{
    int blocks = job.count / QUERIES;
    attend<HEAD, QUERIES><<<blocks, WARP, 0, context.stream>>>(
        job.queries, static_cast<const Block *>(job.keys), static_cast<const Block *>(job.values),
        job.out, job.length, 1 / sqrtf(HEAD));
    check_launch(context, blocks, WARP);
}

template <int HEAD, class Block> static void choose_queries(Context &context, const Attention &job)
{
#if !SMALL
    if (job.count % 8 == 0)
        return launch<HEAD, 8, Block>(context, job);
#endif
    launch<HEAD, 1, Block>(context, job);
}

template <class Block> static void choose_head(Context &context, const Attention &job)
{
#if !SMALL
    if (job.head == 256)
        return choose_queries<256, Block>(context, job);
    if (job.head == 128)
        return choose_queries<128, Block>(context, job);
#endif
    choose_queries<64, Block>(context, job);
}

void attention(Context &context, const Attention &job)
{
#if !SMALL
    if (job.bits == 4)
        return choose_head<Quantised<4>>(context, job);
    if (job.bits == 8)
        return choose_head<Quantised<8>>(context, job);
#endif
    choose_head<Half>(context, job);
}
