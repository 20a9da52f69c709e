"""scripts/check_gpu.py, as far as it goes without a GPU."""

import sys

import pytest

from support import REPOSITORY, tools

SCRIPT = [sys.executable, REPOSITORY / "scripts/check_gpu.py"]


def rows(done):
    """{check: (result, what was seen)}"""
    cells = [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("| ")]
    return {name: (result, seen) for name, result, seen in cells[1:]}


def test_with_no_gpu_it_refuses_to_pass(archway):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = archway.plain(*SCRIPT, "--archway", archway.path, env=hidden, status=2)
    assert "no NVIDIA GPU answers" in done.stderr and done.stdout == ""


@pytest.mark.long
def test_all_but_the_launches(archway, nvcc, nvcc12):
    script = [*SCRIPT, "--archway", archway.path, "--work", "."]
    archway.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(nvcc12)
    archway.plain(*script, "--make-bundle", "bundle.tar.gz", timeout=1800)
    archway.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(nvcc)
    done = archway.plain(*script, "--no-gpu", "--bundle", "bundle.tar.gz", timeout=3600)
    found = rows(done)
    assert "no kernel was launched" in done.stdout
    assert len(found) >= 30 and {result for result, _ in found.values()} == {"passed"}
    assert "CUDA 12.4" in found["A bundle that was built elsewhere runs"][1]
    for images, runs in [("sm_90a", "native"), ("compute_75", "jit"), ("sm_89", "no")]:
        assert found[f"`inspect` on `{images}`"][1] == f"predicts `{runs}`"
