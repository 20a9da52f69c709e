// The header that every CUDA file of the benchmarks includes: host helpers, device helpers and
// one kernel. The benchmarks edit the lines that are marked. It includes as much as a real
// project's does, so that the back end outweighs the front end about eightfold and no more.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

// 1 makes a few kernels, for trying the benchmarks out.
#ifndef SMALL
#define SMALL 0
#endif

struct Context {
    cudaStream_t stream = nullptr;
    std::string name;
    std::vector<std::array<int, 2>> launches;
};

inline void check_launch(Context &context, int blocks, int threads)
{
    context.launches.push_back({blocks, threads});
    if (cudaError_t status = cudaGetLastError())
        fprintf(stderr, "%s: %s\n", context.name.c_str(), cudaGetErrorString(status));
    // host edit
}

constexpr int WARP = 32;

__device__ __forceinline__ float warp_sum(float x)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        x += __shfl_xor_sync(0xffffffff, x, distance);
    return x;
}

// Ways to store weights, 32 to a block.
struct Half {
    half values[WARP];
    __device__ __forceinline__ float at(int i) const
    {
        return __half2float(values[i]);
    }
};

template <int BITS> struct Quantised {
    half scale, offset;
    uint8_t packed[WARP * BITS / 8];
    __device__ __forceinline__ float at(int i) const
    {
        int level = packed[i * BITS / 8] >> (i * BITS % 8) & ((1 << BITS) - 1);
        return __half2float(scale) * level + __half2float(offset);
    }
};

template <class Block> __device__ __forceinline__ float weight(const Block *blocks, size_t i)
{
    return blocks[i / WARP].at(i % WARP);
}

// Only matmul.cu uses this.
template <class T> __global__ void clamp_all(T *values, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = fminf(values[i], 65504.0f); // kernel edit
}
