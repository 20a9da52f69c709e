"""A short run of random_edits.py, and proof that it can fail."""

import pytest

import random_edits

pytestmark = [pytest.mark.usefixtures("quick"), pytest.mark.whole_headers]


def test_random_edits_give_plain_nvccs_code(archway, nvcc, cuobjdump):
    tally = random_edits.run(archway, [nvcc], edits=8, seed=1)
    assert tally.faults == []
    assert tally.levels["fingerprint"] >= 2 and tally.levels["miss"] >= 1


@pytest.mark.long
def test_many_random_edits_on_both_toolkits(archway, nvcc, nvcc12, cuobjdump):
    tally = random_edits.run(archway, [nvcc, nvcc12], edits=147, seed=2, jobs=2)
    assert tally.faults == []
    assert tally.levels["fingerprint"] >= 20


def test_stale_code_is_a_fault_and_not_a_variation(archway, nvcc, cuobjdump, tree):
    # In Archway's place, a cache that never looks at the sources again.
    root = tree({"stale/archway": '#!/bin/sh\n[ -e ours.o ] || exec "$@"\n'})
    (root / "stale/drivers").symlink_to(archway.path.parent / "drivers")
    archway.path = root / "stale/archway"
    series = random_edits.Series(archway, [nvcc], seed=1, number=1, device_only=True)
    series.step(0, "first text")
    assert series.tally.faults == []
    series.source.apply("device data")
    series.step(1, "device data")
    assert series.tally.variations == []
    assert "compute_80 differs" in series.tally.faults[0]
