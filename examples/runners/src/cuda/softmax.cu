#include "device.cuh"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

// One warp takes one row.
static __global__ void softmax(float *matrix, int columns)
{
    float *row = matrix + size_t(blockIdx.x) * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < columns; i += WARP)
        largest = fmaxf(largest, row[i]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(ALL_LANES, largest, distance));

    for (int i = threadIdx.x; i < columns; i += WARP) {
        row[i] = expf(row[i] - largest);
        sum += row[i];
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(ALL_LANES, sum, distance);

    for (int i = threadIdx.x; i < columns; i += WARP)
        row[i] /= sum;
}

const char *kernels_softmax(float *matrix, int rows, int columns)
{
    if (rows == 0)
        return nullptr; // an empty grid is an error
    DeviceArray values;
    TRY(values.create(size_t(rows) * columns, matrix));
    softmax<<<rows, WARP>>>(values.data, columns);
    TRY(cudaGetLastError());
    TRY(values.copy_to(matrix));
    return nullptr;
}

const char *kernels_open(const char **device)
{
    static cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, 0);
    if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary)
        return "no GPU: there is no NVIDIA driver, or it is too old for this variant's CUDA";
    if (status == cudaErrorNoDevice)
        return "no GPU: the NVIDIA driver found none";
    TRY(status);
    // This fails on a GPU that `archs:` doesn't cover.
    cudaFuncAttributes attributes;
    TRY(cudaFuncGetAttributes(&attributes, softmax));
    *device = properties.name;
    return nullptr;
}
