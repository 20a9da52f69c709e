#include "device.cuh"

constexpr int TILE = 16;

// Each block computes one tile of c, and stages the tiles of a and b in shared memory.
static __global__ void matmul(const float *__restrict__ a, const float *__restrict__ b, float *c,
                              int rows, int depth, int columns)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[y][x] = row < rows && start + x < depth ? a[size_t(row) * depth + start + x] : 0;
        b_tile[y][x] =
            start + y < depth && column < columns ? b[size_t(start + y) * columns + column] : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (row < rows && column < columns)
        c[size_t(row) * columns + column] = sum;
}

const char *kernels_matmul(const float *a, const float *b, float *c, int rows, int depth,
                           int columns)
{
    if (rows == 0 || columns == 0)
        return nullptr; // an empty grid is an error
    DeviceArray left, right, product;
    TRY(left.create(size_t(rows) * depth, a));
    TRY(right.create(size_t(depth) * columns, b));
    TRY(product.create(size_t(rows) * columns));
    dim3 grid(blocks_for(columns, TILE), blocks_for(rows, TILE));
    matmul<<<grid, dim3(TILE, TILE)>>>(left.data, right.data, product.data, rows, depth, columns);
    TRY(cudaGetLastError());
    TRY(product.copy_to(c));
    return nullptr;
}
