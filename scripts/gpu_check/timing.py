"""How long choosing takes beyond the driver's own start.

The driver's start varies by far more than that, so it is clocked inside the very same run.
"""

from __future__ import annotations

import shutil
import time
from pathlib import Path
from statistics import median

from gpu_check.builds import expect_choice
from gpu_check.machine import Gpu, Toolkit
from gpu_check.session import LAUNCH_SECONDS, SOURCES, Row, Session, expect

RUNS = 9
MOST_MILLISECONDS = 5
MANIFEST = """\
variants:
  gpu: {{cuda: {toolkit.version}, archs: {gpu.arch}}}
targets:
  kernel: {{kind: shared, cuda: {{sources: [second.cu]}}}}
"""


def read_clock(file: Path) -> float:
    """Its writer may outlive `select`."""
    deadline = time.monotonic() + 10
    while not (file.exists() and file.read_text().endswith("\n")):
        expect(time.monotonic() < deadline, "no child of `select` loaded the driver")
        time.sleep(0.01)
    return float(file.read_text())


def check_time_to_choose(session: Session, gpu: Gpu, toolkit: Toolkit) -> list[Row]:
    rows: list[Row] = []
    if not gpu.real:
        return rows
    root = session.work / "timing"
    with session.check(rows, f"Choosing takes under {MOST_MILLISECONDS} ms of its own") as seen:
        root.mkdir()
        shutil.copy(SOURCES / "second.cu", root)
        (root / "archway.yaml").write_text(MANIFEST.format(gpu=gpu, toolkit=toolkit))
        session.archway("build", "-C", root)
        clock = root / "clock.so"
        flags = ["-xc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", str(clock)]
        session.run(toolkit.host_compiler, *flags, SOURCES / "driver_clock.c", "-ldl")

        starts, drivers, rests = [], [], []
        for run in range(RUNS):
            file = root / f"clock-{run}"
            env = {"LD_PRELOAD": str(clock), "DRIVER_CLOCK": str(file)}
            starts.append(session.archway("--version", env=env).seconds)
            chosen = session.run(
                session.program, "select", root / "dist", env=env, seconds=LAUNCH_SECONDS
            )
            expect_choice(chosen.stdout.strip(), "gpu")
            drivers.append(read_clock(file))
            rests.append(chosen.seconds - drivers[-1])
        own = 1000 * (median(rests) - median(starts))
        seen.append(f"{own:.1f} ms")
        seen.append(f"the driver takes {1000 * median(drivers):.0f} ms")
        seen.append(f"starting `archway` takes {1000 * median(starts):.1f} ms")
        expect(own < MOST_MILLISECONDS, "too slow")
    return rows
