// Device memory, and CUDA's errors as messages.
#pragma once

#include "kernels.h"

#include <cuda_runtime.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        cudaError_t result = (call);                                                               \
        if (result != cudaSuccess)                                                                 \
            return cudaGetErrorString(result);                                                     \
    } while (0)

struct DeviceArray {
    float *data = nullptr;
    size_t bytes = 0;

    DeviceArray() = default;
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;

    ~DeviceArray()
    {
        cudaFree(data);
    }

    // With no `values`, the array holds zeros.
    cudaError_t create(size_t count, const float *values = nullptr)
    {
        bytes = count * sizeof(float);
        cudaError_t status = cudaMalloc(&data, bytes);
        if (status != cudaSuccess)
            return status;
        return values ? cudaMemcpy(data, values, bytes, cudaMemcpyHostToDevice)
                      : cudaMemset(data, 0, bytes);
    }

    cudaError_t copy_to(float *values) const
    {
        return cudaMemcpy(values, data, bytes, cudaMemcpyDeviceToHost);
    }
};

inline unsigned blocks_for(int count, int per_block)
{
    return count / per_block + (count % per_block != 0);
}
