"""The build benchmarks still run, and their checks of the outputs pass. Nothing is timed."""

import json
import sys

import pytest

from support import REPOSITORY


@pytest.mark.long
@pytest.mark.parametrize(
    "name, options",
    [("noop", ["--sources=60", "--runs=2"]), ("cold", ["--small", "--archs=80", "--copies=1"])],
)
def test_benchmark_runs_at_a_small_size(archway, nvcc, ninja, cuobjdump, tmp_path, name, options):
    script = REPOSITORY / f"bench/build_{name}.py"
    common = [f"--archway={archway.path}", f"--tool=nvcc={nvcc}", "--json=results.json"]
    archway.plain(sys.executable, script, *options, *common)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["figures"] and results["checks"]
    assert all(check["passed"] for check in results["checks"])


@pytest.mark.long
def test_the_scale_benchmark_runs_at_a_small_size(archway, tmp_path):
    options = ["--sources=10", "--entries=300", "--factor=2", "--runs=2", "--json=results.json"]
    script = REPOSITORY / "bench/scale.py"
    archway.plain(sys.executable, script, f"--archway={archway.path}", *options)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["figures"] and all(check["passed"] for check in results["checks"])
