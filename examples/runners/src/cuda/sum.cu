#include "device.cuh"

#include <cub/block/block_reduce.cuh>

constexpr int THREADS = 256, PER_THREAD = 16;

static __global__ void add_up(const float *__restrict__ values, int count, float *total)
{
    using Reduce = cub::BlockReduce<float, THREADS>;
    __shared__ Reduce::TempStorage storage;
    float sum = 0;
    for (long long i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        sum += values[i];
    sum = Reduce(storage).Sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

const char *kernels_sum(const float *values, int count, float *sum)
{
    *sum = 0;
    if (count == 0)
        return nullptr; // an empty grid is an error
    DeviceArray input, total;
    TRY(input.create(count, values));
    TRY(total.create(1));
    add_up<<<blocks_for(count, THREADS * PER_THREAD), THREADS>>>(input.data, count, total.data);
    TRY(cudaGetLastError());
    TRY(total.copy_to(sum));
    return nullptr;
}
