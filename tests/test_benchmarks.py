"""The compile benchmarks still run, and their checks of the outputs pass. Nothing is timed."""

import json
import sys

import pytest

from support import REPOSITORY


@pytest.mark.long
@pytest.mark.parametrize("name", ["cold", "host_edit", "hit", "kernel_edit"])
def test_benchmark_runs_at_a_small_size(archway, nvcc, ccache, sccache, cuobjdump, tmp_path, name):
    script = REPOSITORY / f"bench/compile_{name}.py"
    options = ["--small", "--archs=80", f"--archway={archway.path}", f"--tool=nvcc={nvcc}"]
    archway.plain(sys.executable, script, *options, "--json=results.json")
    results = json.loads((tmp_path / "results.json").read_text())
    assert {"ccache", "sccache"} <= {figure["peer"] for figure in results["figures"]}
    assert results["checks"] and all(check["passed"] for check in results["checks"])
