// Launches a kernel and prints the architecture that it was compiled for. Exits 0 if it ran, 3 if
// the launch was refused, and 1 for any other error.
#include <cstdio>

static __global__ void report(int *architecture)
{
#ifdef __CUDA_ARCH__
    *architecture = __CUDA_ARCH__ / 10;
#endif
}

cudaError_t launch_second(int *value);

static cudaError_t launch(int *value)
{
#ifdef WITH_SECOND
    if (cudaError_t status = launch_second(value))
        return status;
#endif
    report<<<1, 1>>>(value);
    return cudaGetLastError();
}

static int fail(cudaError_t status, bool launching)
{
    printf("%s\n", cudaGetErrorName(status));
    // A launch has many ways to say so. Code that is loaded eagerly is refused by an earlier call.
    bool no_code = status == cudaErrorNoKernelImageForDevice ||
                   status == cudaErrorUnsupportedPtxVersion ||
                   status == cudaErrorJitCompilationDisabled;
    return no_code || (launching && status != cudaErrorMemoryAllocation) ? 3 : 1;
}

int main()
{
    int architecture = 0, *value = nullptr;
    if (cudaError_t status = cudaMalloc(&value, sizeof *value))
        return fail(status, false);
    if (cudaError_t status = cudaMemset(value, 0, sizeof *value))
        return fail(status, false);
    if (cudaError_t status = launch(value))
        return fail(status, true);
    if (cudaError_t status = cudaMemcpy(&architecture, value, sizeof *value, cudaMemcpyDefault))
        return fail(status, false);
    printf("code for %d\n", architecture);
    return architecture == 0;
}
