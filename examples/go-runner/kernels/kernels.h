// What the runner needs of a GPU back end.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// "CUDA" or "HIP".
const char *gpu_name(void);
// y = a * x + y. Returns NULL, or why the GPU couldn't do it.
const char *gpu_scale_add(float a, const float *x, float *y, int count);

#ifdef __cplusplus
}
#endif
