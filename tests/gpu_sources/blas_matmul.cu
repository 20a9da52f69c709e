// Takes the place of matmul.cu in examples/runners.
#include "device.cuh"

#include <cublas_v2.h>

const char *kernels_matmul(const float *a, const float *b, float *c, int rows, int depth,
                           int columns)
{
    DeviceArray left, right, product;
    TRY(left.create(size_t(rows) * depth, a));
    TRY(right.create(size_t(depth) * columns, b));
    TRY(product.create(size_t(rows) * columns));
    cublasHandle_t handle;
    cublasStatus_t status = cublasCreate(&handle);
    if (status != CUBLAS_STATUS_SUCCESS)
        return cublasGetStatusString(status);
    // cuBLAS is column-major, so it sees each matrix transposed: c' = b' * a'.
    const float one = 1, zero = 0;
    status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, depth, &one, right.data,
                         columns, left.data, depth, &zero, product.data, columns);
    cudaError_t copied = product.copy_to(c);
    cublasDestroy(handle);
    if (status != CUBLAS_STATUS_SUCCESS)
        return cublasGetStatusString(status);
    TRY(copied);
    return nullptr;
}
