// Three operations on row-major float matrices in host memory. Each variant of the library
// implements them for its own hardware.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Every function returns NULL, or a message that says what went wrong.

// Checks that this machine can run the variant, and names what it will run on.
const char *kernels_open(const char **device);

// c (rows x columns) = a (rows x depth) * b (depth x columns)
const char *kernels_matmul(const float *a, const float *b, float *c, int rows, int depth,
                           int columns);
// Turns each row into probabilities, in place.
const char *kernels_softmax(float *matrix, int rows, int columns);
const char *kernels_sum(const float *values, int count, float *sum);

#ifdef __cplusplus
}
#endif
