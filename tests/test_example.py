"""examples/runners, built and run as scripts/demo does it."""

import shutil
from pathlib import Path

import pytest

from support import REPOSITORY, tools

pytestmark = [pytest.mark.usefixtures("quick"), pytest.mark.whole_headers]

NO_DEVICE = 77
ALL_RIGHT = ["matmul ok", "softmax ok", "sum ok"]


def copy_example(folder):
    outputs = shutil.ignore_patterns("dist", ".archway")
    shutil.copytree(REPOSITORY / "examples/runners", folder, ignore=outputs, dirs_exist_ok=True)


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


AS_WRITTEN = {
    "cuda_v12": {"sm_60", "sm_80", "sm_90", "compute_90"},
    "cuda_v13": {"sm_80", "sm_90", "sm_120", "compute_120"},
}
AT_BOTH_ENDS = {"cuda_v12": {"sm_60", "compute_60"}, "cuda_v13": {"sm_120", "compute_120"}}
NARROWER = ["--set=variants.cuda_v12.archs=60+PTX", "--set=variants.cuda_v13.archs=120+PTX"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [(NARROWER, AT_BOTH_ENDS), pytest.param([], AS_WRITTEN, marks=pytest.mark.long)],
    ids=["narrow", "whole"],
)
def test_every_variant_builds_and_runs(
    archway, nvcc, nvcc12, device_code, tmp_path, changes, expected
):
    copy_example(tmp_path)
    archway.env["ARCHWAY_TOOLCHAINS"] = f"{tools.toolkit_root(nvcc)}:{tools.toolkit_root(nvcc12)}"
    assert "warning" not in archway("build", "--require-all", *changes).stderr
    dist = (tmp_path / "dist").rename(tmp_path / "moved") / "linux-amd64"

    assert lines(archway.plain(dist / "cpu/runner")) == ["running on CPU", *ALL_RIGHT]
    if {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()):
        ran = archway.plain(dist / "cpu_avx2/runner")
        assert lines(ran) == ["running on CPU with AVX2", *ALL_RIGHT]
    for variant, images in expected.items():
        code = device_code(dist / variant / "libkernels.so")
        assert set(code) == images
        assert all(name in code[max(images)] for name in ["matmul", "softmax", "add_up"])
        ran = archway.plain(dist / variant / "runner", status=None)
        if ran.returncode == NO_DEVICE:
            assert "nothing was checked" in ran.stderr and ran.stdout == ""
        else:
            assert (ran.returncode, lines(ran)[1:]) == (0, ALL_RIGHT)


def test_the_runner_notices_a_wrong_kernel(archway, tmp_path):
    copy_example(tmp_path)
    kernels = tmp_path / "src/cpu/kernels.c"
    kernels.write_text(kernels.read_text().replace("top < depth;", "top + TILE < depth;"))
    archway("build", "cpu")
    ran = archway.plain(tmp_path / "dist/linux-amd64/cpu/runner", status=1)
    assert lines(ran)[1].startswith("matmul WRONG") and lines(ran)[2:] == ALL_RIGHT[1:]
