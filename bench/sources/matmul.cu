// Products of stored weights with a few vectors, with the results tiled in registers.
#include "common.cuh"

template <int ROWS, int VECTORS, class Block>
__global__ void __launch_bounds__(WARP)
    multiply(const Block *__restrict__ weights, const float *__restrict__ vectors,
             float *__restrict__ out, int rows, int depth)
{
    constexpr int BATCH = 4;
    float sum[ROWS][VECTORS] = {};
    size_t first = size_t(blockIdx.x) * ROWS;
    for (int start = threadIdx.x; start < depth; start += BATCH * WARP) {
#pragma unroll
        for (int k = 0; k < BATCH; k++)
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                float w = weight(weights, (first + r) * depth + start + k * WARP);
#pragma unroll
                for (int v = 0; v < VECTORS; v++)
                    sum[r][v] += w * vectors[size_t(v) * depth + start + k * WARP];
            }
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++)
#pragma unroll
        for (int v = 0; v < VECTORS; v++) {
            float total = warp_sum(sum[r][v]);
            if (threadIdx.x == 0)
                out[size_t(v) * rows + first + r] = total;
        }
}

struct Product {
    const void *weights;
    const float *vectors;
    float *out;
    int rows, depth, count, bits;
};

template <int VECTORS, class Block> static void launch(Context &context, const Product &job)
{
    constexpr int ROWS = SMALL ? 1 : 8;
    if constexpr (VECTORS > 1)
        if (job.count < VECTORS)
            return launch<VECTORS - 1, Block>(context, job);
    multiply<ROWS, VECTORS><<<job.rows / ROWS, WARP, 0, context.stream>>>(
        static_cast<const Block *>(job.weights), job.vectors, job.out, job.rows, job.depth);
    check_launch(context, job.rows / ROWS, WARP);
}

void matmul(Context &context, const Product &job)
{
    constexpr int MOST = SMALL ? 1 : 8;
    if (job.bits == 2)
        launch<MOST, Quantised<2>>(context, job);
    else if (job.bits == 4)
        launch<MOST, Quantised<4>>(context, job);
    else if (job.bits == 8)
        launch<MOST, Quantised<8>>(context, job);
    else
        launch<MOST, Half>(context, job);
    int count = job.rows * job.count;
    clamp_all<<<(count + 255) / 256, 256, 0, context.stream>>>(job.out, count);
}
