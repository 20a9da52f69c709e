"""The check that a stub's kernels are in the reused PTX must read every form of stub."""

SOURCE = "template <int A, int B> __global__ void k(int *p) { *p = A + B; }\n"
LAUNCH = "void go(int *p) { k<1, 2><<<1, THREADS>>>(p); }\n"


def test_a_stub_that_ends_with_a_kernel_is_reused(archway, tree, nvcc):
    archway.env["ARCHWAY_FINGERPRINT"] = "always"
    for threads, level in [("32", "miss"), ("64", "fingerprint")]:
        tree({"k.cu": SOURCE + LAUNCH.replace("THREADS", threads)})
        assert archway(nvcc, "-c", "k.cu").events.levels() == [level]
