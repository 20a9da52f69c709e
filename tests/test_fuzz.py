"""The fuzz harnesses, on their seeds and on each input that once broke a parser."""

import importlib

import pytest

from support.files import REPOSITORY

FINDINGS = REPOSITORY / "tests/fuzz/findings"


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.long)])
def test_each_harness_takes_its_seeds_and_findings(archway, tree, monkeypatch, compiled):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    seeds = importlib.import_module("fuzz_seeds")
    program = archway.path.parent / "drivers/fuzz"
    names = archway.plain(program).stdout.split()
    assert set(names) == {*seeds.COMMANDS, *seeds.TEXTS, *seeds.PATTERNS, *seeds.BYTES}
    assert {folder.name for folder in FINDINGS.glob("*")} <= set(names)
    for name in names:
        files = {f"seed-{n}": seed for n, seed in enumerate([b"", *seeds.seeds_of(name, compiled)])}
        inputs = [*files, *FINDINGS.glob(f"{name}/*")]
        done = archway.plain(program, f"--harness={name}", *inputs, cwd=tree(files, name))
        assert len(done.stderr.splitlines()) == len(inputs), done.stderr
