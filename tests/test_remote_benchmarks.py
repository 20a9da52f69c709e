"""The team cache's benchmarks still run, and their checks of the outputs pass. Nothing is timed."""

import json
import sys

import pytest

from support import REPOSITORY


@pytest.mark.long
@pytest.mark.parametrize("name, options", [("warm", ["--archs=80"]), ("delay", [])])
def test_benchmark_runs_at_a_small_size(archway, tool, tmp_path, name, options):
    for needed in "nginx", "ninja", "sccache", "nvcc-13.0", "cuobjdump":
        tool(needed)
    small = ["--sources=2", "--runs=1", f"--archway={archway.path}", "--json=results.json"]
    archway.plain(sys.executable, REPOSITORY / f"bench/remote_{name}.py", *options, *small)
    assert json.loads((tmp_path / "results.json").read_text())["figures"]
