"""After any edit, an object made with the HIP fingerprint is the plain compiler's."""

import pytest

from support.hip import RUNTIME, offload

HEADER = """
    #define KEEP __restrict__
    #define INLINE __attribute__((always_inline))
    struct Pair { float a; int b; };
    inline int host_helper(int n) { return n + 1; }
    __attribute__((constant)) const float table[2] = {1.5f, 2.5f};
    template <class T> INLINE __device__ T twice(T x) { return x + x; }
    // end
"""
SOURCE = """
    #include "runtime.h"
    #include "header.h"
    static __device__ int counter = 3;
    namespace {
    __global__ __attribute__((amdgpu_flat_work_group_size(1, 256)))
    void sum(float *KEEP out, const Pair *KEEP in, int n) {
        auto scaled = [=](auto x) { return x * out[1] + table[n & 1]; };
        #pragma unroll 2
        for (int i = 0; i < n; i++)
            out[0] += twice(scaled(in[i].a)) + in[i].b + counter;
        out[2] = 0;
    }
    }
    const void *entry() { return (const char *)sum + host_helper(0); }
"""
# Each is made on top of those before it: the old text, the new, and whether device code is spared.
EDITS = [
    ("n + 1", "n + 2", True),
    ("// end", "\n\n\nint declared(float);\n// end", True),
    ("// end", "template <class T> struct Unused { T x; };\n// end", True),
    ("// end", "inline __device__ int unused() { return 4; }\n// end", True),
    ("scaled", "renamed", True),
    ("#define KEEP __restrict__", "#define KEEP", False),
    ("always_inline", "noinline", False),
    ("float a; int b;", "int b; float a;", False),
    ("2.5f", "2.25f", False),
    ("counter = 3", "counter = 4", False),
    ("(1, 256)", "(1, 64)", False),
    ("unroll 2", "unroll 3", False),
    ("{ return x + x; }", "{\n#pragma clang fp contract(off)\nreturn x + x; }", False),
    ("out[2] = 0;", "out[2] = __builtin_LINE();", False),
    ("namespace {", "\nnamespace {", False),
    ("out[2] = __builtin_LINE();", 'asm volatile("s_nop 1");', False),
    ("s_nop 1", "s_nop 2", False),
]


@pytest.mark.long
@pytest.mark.parametrize("flags", ["-O3", "-O2 -ffast-math", "-O2 -fgpu-rdc"])
@pytest.mark.parametrize("toolchain", ["hip_hipcc", "hip_clang"])
def test_edits(archway, tree, request, toolchain, flags):
    files = {"runtime.h": RUNTIME, "header.h": HEADER, "k.hip": SOURCE}
    command = [*request.getfixturevalue(toolchain), "-nogpuinc", "-std=c++17", "-cuid=test"]
    command += [*flags.split(), *offload("gfx90a:xnack+"), "-c", "k.hip", "-o"]
    archway.env["ARCHWAY_FINGERPRINT"] = "always"
    root = tree(files)
    archway(*command, "ours.o")
    for old, new, spared in EDITS:
        assert any(old in text for text in files.values())
        files = {name: text.replace(old, new) for name, text in files.items()}
        tree(files)
        levels = archway(*command, "ours.o").events.levels()
        archway.plain(*command, "plain.o")
        assert (root / "ours.o").read_bytes() == (root / "plain.o").read_bytes(), new
        assert levels == ["fingerprint" if spared else "miss"], new
