// For examples/runners with `rdc`: softmax.cu calls this, which only a device link can resolve.
#include "device.cuh"

namespace
{
// Private symbols of relocatable code are named after the unit's id, which Archway chooses.
__device__ volatile float half_of_log2_e = 0.72134752f;
} // namespace

__constant__ float linked_two = 2;

__device__ float linked_exp(float x)
{
    return exp2f(x * linked_two * half_of_log2_e);
}
