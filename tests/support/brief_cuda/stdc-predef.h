// nvcc puts cuda_runtime.h before every source. With the maths and C++ libraries behind it, that is
// most of the time that a small file takes. gcc reads a header of this name even earlier, so with
// this folder on CPLUS_INCLUDE_PATH a source gets only the run time's C interface and its launches.
#pragma once

#include_next <stdc-predef.h>

// The guards of the toolkit's headers that are left out.
#define __MATH_FUNCTIONS_H__
#define __MATH_FUNCTIONS_HPP__
#ifdef __CUDACC__
#define __CUDA_RUNTIME_H__
#define __CUDA_DEVICE_RUNTIME_API_H__
#define __DEVICE_ATOMIC_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_HPP__
#define __SM_20_ATOMIC_FUNCTIONS_H__
#define __SM_20_INTRINSICS_H__
#define __SM_30_INTRINSICS_H__
#define __SM_32_ATOMIC_FUNCTIONS_H__
#define __SM_32_INTRINSICS_H__
#define __SM_60_ATOMIC_FUNCTIONS_H__
#define __SM_61_INTRINSICS_H__
#define __SM_70_RT_H__
#define __SM_80_RT_H__
#define __SM_90_RT_H__
#define __SM_100_RT_H__
#define __SURFACE_INDIRECT_FUNCTIONS_H__
#define __TEXTURE_INDIRECT_FUNCTIONS_H__

#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <vector_functions.h>

#include <crt/device_functions.h>
#include <device_launch_parameters.h>
#endif
