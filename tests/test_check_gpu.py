"""scripts/check_gpu.py, as far as it goes without a GPU."""

import io
import re
import sys

import pytest

from support import REPOSITORY, tools

SCRIPT = [sys.executable, REPOSITORY / "scripts/check_gpu.py"]
TIME_ROW = "Choosing takes under 5 ms of its own"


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


STAND_IN_DRIVER = """
    #include <string.h>
    #include <unistd.h>
    int cuInit(unsigned flags) { return usleep(50000); }
    int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
    int cuDeviceGetCount(int *count) { *count = 1; return 0; }
    int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
    int cuDeviceGetAttribute(int *value, int which, int d) { *value = 9 * (which == 75); return 0; }
    int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Stand-in"); return 0; }
    int cuDeviceGetUuid(char *bytes, int device) { memset(bytes, 7, 16); return 0; }
"""


@pytest.mark.long
def test_a_driver_that_runs_nothing_fails_just_the_launches(archway, nvcc, tree, tmp_path):
    tree({"driver.c": STAND_IN_DRIVER})
    archway.plain("cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1")
    archway.env |= {"ARCHWAY_TOOLCHAINS": tools.toolkit_root(nvcc), "LD_LIBRARY_PATH": tmp_path}
    script = [*SCRIPT, "--archway", archway.path, "--work", ".", "--only=example", "--only=time"]
    done = archway.plain(*script, status=1, timeout=3600)
    found = rows(done)
    assert done.stdout.startswith("Stand-in (sm_90), driver ") and "Traceback" not in done.stderr
    driver = re.search(r"the driver takes (\d+) ms", found.pop(TIME_ROW)[1])
    assert int(driver[1]) >= 50
    failed = [seen for result, seen in found.values() if result != "passed"]
    assert len(failed) == 7 and all("exit 77: runner: nothing was" in seen for seen in failed)
    assert found["`select` with the GPU named by its UUID"] == ("passed", "`cuda_v13`")


@pytest.fixture
def judge(monkeypatch, tree, tmp_path):
    """The script's own judges of a launch, given shell scripts in place of GPU programs."""
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    from gpu_check import builds, machine, predictions, session

    def verdict(kind, script, seconds=60):
        tree({"program": f"#!/bin/sh\n{script}\n"})
        running = session.Session(tmp_path, tmp_path, io.StringIO(), seconds)
        gpu = machine.Gpu("NVIDIA H100 80GB HBM3", 90, "13.0", "", "", real=True)
        try:
            if kind == "runner":
                return builds.launch(running, gpu, tmp_path / "program")
            return predictions.observe(running, tmp_path / "program")[0]
        except session.Failure:
            return "failed"

    return verdict


def test_a_runner_passes_only_with_right_results_on_that_gpu(judge):
    right = "echo 'running on NVIDIA H100 80GB HBM3\nmatmul   ok\nsoftmax  ok\nsum      ok'"
    assert judge("runner", right) == "matmul ok, softmax ok, sum ok"
    assert judge("runner", right, seconds=0) == "failed"
    for old, new in [("NVIDIA H100", "CPU"), ("  ok'", "WRONG: 1'"), ("ok'", "ok'; exit 1")]:
        assert judge("runner", right.replace(old, new)) == "failed"


def test_a_probe_is_native_jit_or_refused(judge):
    jit = '[ -z "$CUDA_DISABLE_PTX_JIT" ] || exit 3'
    scripts = ["true", jit, "exit 3", "exit 1", jit.replace("3", "1")]
    assert [judge("probe", s) for s in scripts] == ["native", "jit", "no", "failed", "failed"]
