//go:build !cuda && !rocm

package main

/*
static const char *cpu_level(void)
{
#if defined(__AVX2__)
	return "AVX2";
#elif defined(__AVX__)
	return "AVX";
#else
	return "baseline";
#endif
}

static void scale_add(float a, const float *x, float *y, int count)
{
	for (int i = 0; i < count; i++)
		y[i] += a * x[i];
}
*/
import "C"

func backend() string {
	return "CPU, " + C.GoString(C.cpu_level())
}

func scaleAdd(a float32, x, y []float32) (problem string) {
	C.scale_add(C.float(a), (*C.float)(&x[0]), (*C.float)(&y[0]), C.int(len(y)))
	return ""
}
