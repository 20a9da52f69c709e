"""The examples whose targets another tool builds."""

import os
import shutil
import sys
import zipfile

import pytest

from support import REPOSITORY, cross, tools
from support.projects import PLATFORM, dynamic_entries, files_under, output_of

pytestmark = pytest.mark.usefixtures("quick")

NO_DEVICE = 77
long = pytest.mark.long


@pytest.fixture
def example(tmp_path):
    def copy(name):
        outputs = shutil.ignore_patterns("dist", ".archway", "__pycache__")
        root = shutil.copytree(REPOSITORY / "examples" / name, tmp_path / name, ignore=outputs)
        assert len((root / "archway.yaml").read_text().splitlines()) <= 60
        return root

    return copy


@pytest.fixture
def toolkits(archway, nvcc, nvcc12):
    archway.env["ARCHWAY_TOOLCHAINS"] = f"{tools.toolkit_root(nvcc)}:{tools.toolkit_root(nvcc12)}"


@pytest.mark.parametrize(
    ("variant", "level"),
    [
        pytest.param("cpu", "baseline", marks=long),
        pytest.param("cpu_avx", "AVX", marks=long),
        ("cpu_avx2", "AVX2"),
    ],
)
def test_go_runner_on_the_cpu(archway, example, go, variant, level):
    root = example("go-runner")
    archway("build", variant, cwd=root)
    assert output_of(root, variant, "runner") == f"{variant}: CPU, {level}\nscale_add ok\n"
    assert "up to date: " in archway("build", variant, cwd=root).stderr


@pytest.mark.parametrize(
    ("variant", "backend", "archs"),
    [
        pytest.param("cuda_v12", "CUDA 12.4", "60 80 90", marks=long),
        ("cuda_v13", "CUDA 13.0", "80 120"),
        pytest.param("rocm", "HIP ", "gfx900 gfx90a:xnack- gfx1030", marks=long),
    ],
)
def test_go_runner_with_a_gpu_library(archway, example, go, toolkits, variant, backend, archs):
    root = example("go-runner")
    archway("build", variant, cwd=root)
    folder = (root / PLATFORM / variant).rename(root / "moved")
    shutil.rmtree(root / ".archway")
    assert "libkernels.so" in dynamic_entries(folder / "runner", "NEEDED")
    archway("inspect", folder, "--require", archs)
    ran = archway.plain(folder / "runner", status=None)
    assert ran.stdout.startswith(f"{variant}: {backend}")
    assert ran.returncode == NO_DEVICE or ran.stdout.endswith("scale_add ok\n")


@long
def test_go_runner_for_jetpack(archway, example, go, tool, nvcc12, tmp_path):
    qemu, _ = tool("qemu-aarch64"), tool(f"{cross.ARM_PREFIX}g++")
    root = example("go-runner")
    archway.env["ARCHWAY_TOOLCHAINS"] = cross.arm_toolkit(nvcc12, tmp_path / "toolkit")
    archway("build", "jetpack_6", cwd=root)
    runner = root / "dist/linux-arm64/jetpack_6/runner"
    ran = archway.plain(qemu, "-L", cross.ARM_ROOT, runner, status=NO_DEVICE)
    assert ran.stdout == "jetpack_6: CUDA 12.4\n"


@pytest.mark.whole_headers
@pytest.mark.parametrize(
    ("variant", "installer", "images", "built_with"),
    [
        ("cu124", "uv", {"sm_80", "sm_89", "sm_90a"}, "CUDA 12.4 for 8.0 8.9 9.0a"),
        pytest.param(
            "cu130",
            "pip",
            {"sm_80", "sm_90a", "sm_100a", "sm_120a"},
            "CUDA 13.0 for 8.0 9.0a 10.0a 12.0a",
            marks=long,
        ),
    ],
)
def test_kernel_wheel(
    archway,
    example,
    toolkits,
    offline_index,
    uv,
    device_code,
    variant,
    installer,
    images,
    built_with,
):
    root = example("kernel-wheel")
    archway.env["PATH"] = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}:{uv.parent}"
    build = ["build", variant, "--set", f"targets.wheel.installer={installer}", "--json"]
    archway(*build, cwd=root)
    (wheel,) = (root / PLATFORM / variant).iterdir()
    assert wheel.name == "tiny_kernels-1.0.0-cp39-abi3-linux_x86_64.whl"
    site = root.parent / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    code = device_code(site / "tiny_kernels/_native.abi3.so")
    assert set(code) == images
    script = "import tiny_kernels; print(tiny_kernels.built_with)"
    assert archway.plain(sys.executable, "-c", script, cwd=site).stdout.strip() == built_with

    if installer == "pip":
        archway("clean", cwd=root)
        assert archway(*build, cwd=root).json()["compiles"]["object"] == 2


def test_staged_framework_for_arm(archway, example, tool):
    tool("qemu-aarch64"), tool(f"{cross.ARM_PREFIX}gcc")
    root = example("staged-framework")
    sources = files_under(root)
    archway("build", "arm", cwd=root)
    folder = root / "dist/linux-arm64/arm"
    wheel = "wheels/framework-1.0.0-py3-none-linux_aarch64.whl"
    assert files_under(folder) == ["libframework.so", "selftest", wheel]
    line = cross.run_on_arm(folder / "selftest")
    assert line == "framework 1.0.0 on ARM64: add matmul relu (1457)\n"

    checksum = root / "third_party/checksum/checksum.c"
    checksum.write_text(checksum.read_text().replace("sum = 0", "sum = 1000"))
    archway("build", "arm", cwd=root)
    assert cross.run_on_arm(folder / "selftest").endswith("(2457)\n")
    archway("clean", cwd=root)
    assert files_under(root) == sources


@long
def test_staged_framework_natively(archway, example, tmp_path):
    root = example("staged-framework")
    archway("build", "x86", cwd=root)
    with zipfile.ZipFile(next((root / PLATFORM / "x86/wheels").iterdir())) as archive:
        archive.extractall(tmp_path / "site")
    ran = archway.plain(sys.executable, "-c", "import framework; framework.describe()", cwd="site")
    assert ran.stdout.startswith("framework 1.0.0 on x86: add matmul relu")
