// One source for both CUDA and HIP.
#include "kernels.h"

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define GPU_NAME "HIP"
#else
#define GPU(name) cuda##name
#define GPU_NAME "CUDA"
#endif

__global__ void scale_add(float a, const float *x, float *y, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}

const char *gpu_name(void)
{
    return GPU_NAME;
}

const char *gpu_scale_add(float a, const float *x, float *y, int count)
{
    const int block = 256;
    size_t size = count * sizeof(float);
    float *both = nullptr;
    GPU(Error_t) status = GPU(Malloc)((void **)&both, 2 * size);
    if (!status)
        status = GPU(Memcpy)(both, x, size, GPU(MemcpyHostToDevice));
    if (!status)
        status = GPU(Memcpy)(both + count, y, size, GPU(MemcpyHostToDevice));
    if (!status) {
        scale_add<<<(count + block - 1) / block, block>>>(a, both, both + count, count);
        status = GPU(GetLastError)();
    }
    if (!status)
        status = GPU(Memcpy)(y, both + count, size, GPU(MemcpyDeviceToHost));
    if (both)
        (void)GPU(Free)(both);
    return status ? GPU(GetErrorString)(status) : nullptr;
}
