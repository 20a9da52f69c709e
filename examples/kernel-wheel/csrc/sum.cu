// Adds up 1 to `count` in one group of four warps.
__global__ void add_up(int count, int *total)
{
    int own = 0;
    for (int i = threadIdx.x + 1; i <= count; i += blockDim.x)
        own += i;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    // An instruction that only 90a has.
    asm volatile("wgmma.fence.sync.aligned;");
#endif
    own = __reduce_add_sync(0xffffffff, own);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, own);
}

// Returns NULL, or why the GPU couldn't do it.
extern "C" const char *sum_on_gpu(int count, int *total)
{
    int *result = nullptr;
    cudaError_t status = cudaMalloc(&result, sizeof *result);
    if (!status)
        status = cudaMemset(result, 0, sizeof *result);
    if (!status) {
        add_up<<<1, 128>>>(count, result);
        status = cudaGetLastError();
    }
    if (!status)
        status = cudaMemcpy(total, result, sizeof *total, cudaMemcpyDeviceToHost);
    cudaFree(result);
    return status ? cudaGetErrorString(status) : nullptr;
}
