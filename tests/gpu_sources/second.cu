// Another unit of probe.cu, which can be built for other architectures.
static __global__ void clear(int *value)
{
    *value = 0;
}

cudaError_t launch_second(int *value)
{
    clear<<<1, 1>>>(value);
    return cudaGetLastError();
}
