"""One budget for processes that share nothing but the ledger's folder, as stages of an image do."""

import subprocess

import pytest

from support import read_journal
from support.memory import heavy_cpp
from test_budget import Gate, at_gate, await_members, finish, most_at_once

# Archway is process 1 in each, so their process ids collide.
CONTAINER = ["unshare", "-rpf", "--mount-proc", "--kill-child"]


@pytest.fixture
def contained(archway):
    if archway.plain(*CONTAINER, "true", status=None).returncode:
        pytest.skip("this user can't make a PID namespace")
    archway.env["ARCHWAY_JOURNAL"] = archway.home / "journal.jsonl"
    archway.env["ARCHWAY_JOURNAL"].touch()
    return lambda *arguments: archway.start_plain(*CONTAINER, archway.path, *arguments)


def test_a_slot_is_held_until_its_container_dies(archway, contained, tree, tmp_path):
    Gate(tmp_path)
    tree({"holder.c": '#include "gate.h"\n', "waiter.c": "int waiter;\n"})
    archway.env["ARCHWAY_JOBS"] = "1"
    finish(contained("gcc", "-DPROBED", "-c", "waiter.c"))
    holder = contained("gcc", "-c", "holder.c")
    at_gate(holder)
    waiter = contained("gcc", "-c", "waiter.c")
    await_members(archway, 2)
    with pytest.raises(subprocess.TimeoutExpired):
        waiter.wait(0.5)
    holder.kill()
    finish(waiter)


@pytest.mark.long
def test_heavy_compiles_of_separate_containers_take_turns(archway, contained, tree):
    tree({f"{name}.cc": heavy_cpp(name, 200) for name in "abc"})
    archway.env |= {"ARCHWAY_JOBS": "4", "ARCHWAY_MEMORY": "300M"}
    finish(contained("g++", "-c", "a.cc"))  # its need is learned
    journal = archway.env["ARCHWAY_JOURNAL"]
    known = len(read_journal(journal))
    for process in [contained("g++", "-DAGAIN", "-c", f"{name}.cc") for name in "abc"]:
        finish(process)
    assert most_at_once(read_journal(journal)[known:]) == 1
