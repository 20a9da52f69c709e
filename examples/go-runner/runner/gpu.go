//go:build cuda || rocm

package main

// #cgo LDFLAGS: -lkernels
// #include "kernels.h"
import "C"

func backend() string {
	return C.GoString(C.gpu_name()) + " " + toolkit
}

func scaleAdd(a float32, x, y []float32) (problem string) {
	return C.GoString(C.gpu_scale_add(C.float(a), (*C.float)(&x[0]), (*C.float)(&y[0]), C.int(len(y))))
}
