"""The tables of architectures and CPU features, against real compilers."""

import re

import pytest

IMAGE = re.compile(r"kind=(\w+),sm=(\w+)")


@pytest.fixture
def print_flags(archway):
    driver = archway.path.parent / "drivers/print_flags"
    return lambda *arguments, **options: archway.plain(driver, *arguments, **options)


@pytest.fixture
def plan(archway, tree):
    """nvcc's plan for a compile with these flags."""
    tree({"k.cu": "__global__ void k() {}\n"})
    return lambda nvcc, *flags, **options: archway.plain(
        nvcc, "--dryrun", "-c", "k.cu", *flags, **options
    )


def release(archway, nvcc):
    return re.search(r"release (\d+)\.(\d+)", archway.plain(nvcc, "--version").stdout).groups()


def images(result):
    found = sorted(IMAGE.findall(result.stderr))
    assert found
    return found


@pytest.mark.parametrize(
    "pasted",
    [
        "-arch=all",
        "-arch=all-major",
        "-arch=sm_80",
        "-arch sm_90a",
        "-arch=compute_80 -code=sm_80,sm_86",
        "-gencode arch=compute_75,code=[sm_80,compute_75] -gencode=arch=compute_90,code=compute_90",
    ],
)
def test_pasted_flags_mean_what_they_mean_to_nvcc(archway, any_nvcc, print_flags, plan, pasted):
    ours = print_flags("compile", *release(archway, any_nvcc), pasted).stdout.split()
    assert images(plan(any_nvcc, *ours)) == images(plan(any_nvcc, *pasted.split()))


def test_the_table_of_releases_is_what_nvcc_lists(archway, any_nvcc, print_flags):
    listed = set(re.findall(r"sm_(\d+[af]?)", archway.plain(any_nvcc, "--help").stdout))
    version = release(archway, any_nvcc)
    for arch in listed | {"35", "50", "72", "88", "100", "100a", "101", "107", "120f"}:
        print_flags("compile", *version, arch, status=0 if arch in listed else 2)


@pytest.mark.parametrize(
    "pairs",
    [
        "100:sm_100 100f:sm_100f",
        "100:sm_100 100f:sm_100",
        "100:compute_100 100f:sm_100f",
        "100a:sm_100a 100f:sm_100f",
        "100f:sm_103",
        "100f:sm_110",
        "100f:sm_120",
        "90a:sm_90",
        "90a:sm_100",
        "90:sm_90a",
        "86:sm_80",
        "80:compute_86",
    ],
)
def test_we_refuse_what_nvcc_refuses(nvcc, print_flags, plan, pairs):
    flags = ["-gencode=arch=compute_{},code={}".format(*pair.split(":")) for pair in pairs.split()]
    refused = plan(nvcc, *flags, status=None).returncode != 0
    print_flags("compile", 13, 0, " ".join(flags), status=2 if refused else 0)


def test_lto_code_links_to_machine_code(archway, nvcc12, print_flags, tree, device_code, tmp_path):
    tree({"k.cu": "__global__ void k(int *p) { *p = 1; }\n"})
    archway.plain(nvcc12, "-dc", "k.cu", *print_flags("compile", 12, 4, "lto_80").stdout.split())
    link_flags = print_flags("link", 12, 4, "lto_80").stdout.split()
    archway.plain(nvcc12, "-dlink", "k.o", "-o", "linked.o", *link_flags)
    assert list(device_code(tmp_path / "linked.o")) == ["sm_80"]


# Where a feature's macro isn't its own name.
MACROS = {
    "x86-64": "__SSE2__",
    "x86-64-v2": "__SSE4_2__",
    "x86-64-v3": "__AVX2__",
    "x86-64-v4": "__AVX512VL__",
    "aesni": "__AES__",
    "sha-ni": "__SHA__",
    "avx512": "__AVX512BW__",
    "amx": "__AMXINT8__",
    "neon": "__ARM_NEON",
    "crc": "__ARM_FEATURE_CRC32",
    "lse": "__ARM_FEATURE_ATOMICS",
    "fp16": "__ARM_FEATURE_FP16_VECTOR_ARITHMETIC",
    "fp16fml": "__ARM_FEATURE_FP16_FML",
    "i8mm": "__ARM_FEATURE_MATMUL_INT8",
    "sme": "__ARM_ARCH",  # clang 14 takes the flag, but has no macro for it
}


def macro_of(name, cpu):
    if name.startswith("armv"):
        return "__ARM_ARCH"
    return MACROS.get(name, name if cpu == "amd64" else "__ARM_FEATURE_" + name)


def bare(macro):
    """Compilers differ in where they put underscores."""
    return re.sub(r"[-._]", "", macro).upper()


def test_every_cpu_feature_switches_on_its_macro(archway, clang, print_flags):
    machine = archway.plain("gcc", "-dumpmachine").stdout
    for line in print_flags("cpu").stdout.splitlines():
        name, cpu, *flags = line.split()
        triple = {"amd64": "x86_64", "arm64": "aarch64"}[cpu]
        compilers = [[clang, f"--target={triple}-linux-gnu"]]
        if machine.startswith(triple) and name != "sme":
            compilers.append(["gcc"])
        for compiler in compilers:
            defined = archway.plain(*compiler, *flags, "-Werror", "-dM", "-E", "-xc", "/dev/null")
            names = {bare(definition.split()[1]) for definition in defined.stdout.splitlines()}
            assert bare(macro_of(name, cpu)) in names, (name, compiler)
