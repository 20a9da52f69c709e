"""The comparison behind --verify, on the outputs of real compilers."""

import pytest

from support import write_tree
from support.program import program_path

# Nothing here is external, so nvcc puts its process id in the module id.
PRIVATE = """
    #include <cassert>
    #include <cstdio>
    #include <typeinfo>
    namespace {
    struct Cell { int value; };
    __device__ int bias = 3;
    __global__ void first(int *p) { *p += bias * DEVICE_CONSTANT; assert(p[1]); }
    __global__ void second(int *p) { *p -= 2; }
    }
    static __device__ int scale = DEVICE_DATA;
    static __constant__ int table[2] = {7, CONSTANT_DATA};
    static __device__ __noinline__ int scaled(int x) { return x * scale; }
    template <class T> __global__ void fill(T *p) { p->value = scaled(table[p->value]); }
    // Its data comes after the kernels' names, which hold the id.
    template <class T> double late(int i) {
        static const double weights[] = {0, 1, 2};
        puts(typeid(T).name());
        return weights[i] * HOST_DATA;
    }
    static int launch(int *p) {
        first<<<1, HOST_CONSTANT>>>(p);
        second<<<1, 1>>>(p);
        LAUNCHED<<<2, 1>>>(p);
        fill<<<1, 1>>>((Cell *)p);
        return late<Cell>(*p);
    }
    static int started = launch(new int);
"""
VALUES = {
    "DEVICE_CONSTANT": "1001",
    "DEVICE_DATA": "5",
    "CONSTANT_DATA": "8",
    "HOST_CONSTANT": "32",
    "HOST_DATA": "2.5",
    "LAUNCHED": "first",
}
SM_80 = ["-gencode=arch=compute_80,code=sm_80"]


@pytest.fixture(scope="module")
def rig(new_archway, quicken, tmp_path_factory):
    program = quicken(new_archway(tmp_path_factory.mktemp("compare")))
    yield program
    program.close()


@pytest.fixture(scope="module")
def compare(rig):
    driver = program_path().parent / "drivers/compare_outputs"
    return lambda *arguments: rig.plain(driver, *arguments).stdout.strip()


@pytest.fixture(scope="module")
def build(rig, tmp_path_factory):
    """Compiles in a new folder each time. Another file name changes the module id's length."""

    def compile_private(nvcc, flags, name="k.cu", source=PRIVATE, **changes):
        folder = write_tree(tmp_path_factory.mktemp("unit"), {name: source})
        defines = [f"-D{key}={value}" for key, value in {**VALUES, **changes}.items()]
        rig.plain(nvcc, "-w", "-DNDEBUG", *flags, *defines, name, "-o", "out", cwd=folder)
        return folder / "out"

    return compile_private


@pytest.fixture(scope="module")
def original(build, nvcc):
    return build(nvcc, ["-c", *SM_80])


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    "flags",
    [
        "-c -arch=sm_80",
        "-dc -O2 -g -lineinfo -arch=sm_90",
        long("-c -O3 -Xfatbin=-compress-all -arch=sm_90a"),
        long("-c -G -g"),
        long("-ptx -G"),
        long("-cubin"),
        long("-fatbin"),
    ],
)
def test_two_runs_with_different_ids_are_the_same(build, compare, any_nvcc, flags):
    one = build(any_nvcc, flags.split())
    other = build(any_nvcc, flags.split(), name="a_longer_name.cu")
    assert one.read_bytes() != other.read_bytes()
    assert compare(one, other) == "same"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"HOST_CONSTANT": "64"}, "host: .text differs"),
        ({"HOST_DATA": "2.75"}, "host: .rodata differs"),
        ({"LAUNCHED": "second"}, "host: .rela.text has"),
        ({"DEVICE_CONSTANT": "1003"}, "device: sm_80: .text._ZN_GLOBAL__N_<id>5firstEPi differs"),
        ({"DEVICE_DATA": "6"}, "device: sm_80: .nv.global.init differs"),
        ({"CONSTANT_DATA": "9"}, "device: sm_80: .nv.constant3 differs"),
    ],
)
def test_a_changed_value_is_found(build, compare, nvcc, original, change, verdict):
    assert compare(build(nvcc, ["-c", *SM_80], **change), original).startswith(verdict)


def test_swapped_kernels_are_found(build, compare, nvcc, original):
    swapped = PRIVATE.replace("void first", "void other").replace("void second", "void first")
    ours = build(nvcc, ["-c", *SM_80], source=swapped.replace("void other", "void second"))
    assert compare(ours, original) != "same"


def test_a_missing_architecture_is_named(build, compare, nvcc, original):
    plain = build(nvcc, ["-c", *SM_80, "-gencode=arch=compute_90,code=compute_90"])
    expected = "device: it holds sm_80 where the plain compiler's holds sm_80 compute_90"
    assert compare(original, plain) == expected


def test_a_change_in_compressed_ptx_is_quoted(build, compare, any_nvcc):
    flags = ["-fatbin", "-gencode=arch=compute_80,code=compute_80"]
    verdict = compare(build(any_nvcc, flags, DEVICE_CONSTANT="1003"), build(any_nvcc, flags))
    assert verdict.startswith("device: compute_80: the PTX has")
    assert "1003" in verdict and "1001" in verdict


def test_moved_lines_are_found_under_lineinfo(build, compare, nvcc):
    flags, kernel = ["-cubin", "-lineinfo"], "__global__ void k(int *p) { *p = 1; }\n"
    moved = build(nvcc, flags, source="// a new line\n" + kernel)
    assert compare(moved, build(nvcc, flags, source=kernel)).startswith("device: .debug_line")


@pytest.mark.long
def test_lto_ir_is_not_judged(build, compare, nvcc):
    flags = ["-dc", "-gencode=arch=compute_80,code=lto_80"]
    assert compare(build(nvcc, flags), build(nvcc, flags)) == "same (partial)"
    assert compare(build(nvcc, flags, HOST_CONSTANT="64"), build(nvcc, flags)).startswith("host")


def test_a_host_compilers_objects_must_be_identical(rig, compare):
    write_tree(
        rig.cwd, {"a.c": "int f(void) { return 1; }\n", "b.c": "int f(void) { return 1; }\n"}
    )
    for source, output in [("a.c", "a.o"), ("a.c", "again.o"), ("b.c", "b.o")]:
        rig.plain("gcc", "-c", source, "-o", output)
    assert compare("a.o", "again.o") == "same"
    assert compare("a.o", "b.o").startswith("host: the file differs at byte")


@pytest.mark.parametrize("stride", [23, long(1)])
def test_damaged_objects_differ_and_do_no_harm(compare, original, stride):
    tried, cuts, changes = map(int, compare(original, original, "--damage", stride).split())
    assert cuts == tried
    assert changes > tried * 0.6  # the rest fall on padding, layout and debug information
