// The inner loops. `cpu:` in archway.yaml decides which form is compiled.
#pragma once

#if defined(__AVX2__) && defined(__FMA__)
#define ROW_AVX2
#include <immintrin.h>
#endif

// out += factor * in
static inline void row_add_scaled(float *out, const float *in, float factor, int count)
{
    int i = 0;
#ifdef ROW_AVX2
    __m256 factors = _mm256_set1_ps(factor);
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(
            out + i, _mm256_fmadd_ps(factors, _mm256_loadu_ps(in + i), _mm256_loadu_ps(out + i)));
#endif
    for (; i < count; i++)
        out[i] += factor * in[i];
}

static inline float row_sum(const float *in, int count)
{
    double sum = 0;
    int i = 0;
#ifdef ROW_AVX2
    __m256d sums = _mm256_setzero_pd();
    for (; i + 4 <= count; i += 4)
        sums = _mm256_add_pd(sums, _mm256_cvtps_pd(_mm_loadu_ps(in + i)));
    sum = sums[0] + sums[1] + sums[2] + sums[3];
#endif
    for (; i < count; i++)
        sum += in[i];
    return (float)sum;
}
