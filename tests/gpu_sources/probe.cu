// Launches a kernel and prints the architecture that it was compiled for. Exits 0 if it ran, 3 if
// the program has no code for this GPU, and 1 for any other error.
#include <cstdio>

static __global__ void report(int *architecture)
{
#ifdef __CUDA_ARCH__
    *architecture = __CUDA_ARCH__ / 10;
#endif
}

cudaError_t launch_second(int *value);

static cudaError_t launch(int *architecture)
{
    int *value = nullptr;
    cudaError_t status = cudaMalloc(&value, sizeof *value);
    if (!status)
        status = cudaMemset(value, 0, sizeof *value);
#ifdef WITH_SECOND
    if (!status)
        status = launch_second(value);
#endif
    if (!status) {
        report<<<1, 1>>>(value);
        status = cudaGetLastError();
    }
    return status ? status : cudaMemcpy(architecture, value, sizeof *value, cudaMemcpyDeviceToHost);
}

int main()
{
    int architecture = 0;
    cudaError_t status = launch(&architecture);
    if (!status && architecture) {
        printf("code for %d\n", architecture);
        return 0;
    }
    printf("%s\n", status ? cudaGetErrorName(status) : "the kernel wrote nothing");
    bool no_code =
        status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
        status == cudaErrorUnsupportedPtxVersion || status == cudaErrorJitCompilationDisabled;
    return no_code ? 3 : 1;
}
