#!/usr/bin/env python3
"""Checks Archway's whole chain on this machine's NVIDIA GPU, and prints a Markdown table.

It needs a built archway, a CUDA 12 or 13 toolkit with cuBLAS, and Python's standard library.
Exit codes: 0 all passed, 1 a check failed, 2 it couldn't start. See docs/real-gpu.md.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpu_check import builds, predictions, timing
from gpu_check.machine import Gpu, find_gpu, find_toolkit
from gpu_check.session import REPOSITORY, Failure, Row, Session


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--archway", type=Path, default=REPOSITORY / "build/archway", help="the program to check")
    add("--bundle", type=Path, metavar="FILE", help="also run this bundle from another machine")
    add("--make-bundle", type=Path, metavar="FILE", help="only make one; needs no GPU")
    add("--cuda", metavar="VERSION", help="default: the newest that fits; 12.4 for a bundle")
    add("--no-gpu", action="store_true", help="assume an H100, and do all but launch kernels")
    add("--only", action="append", choices=GROUPS, help="only these checks; may be repeated")
    add("--minutes", type=float, default=60, help="fail what is unfinished then; default: 60")
    add("--log", type=Path, default=Path("gpu-check.log"), help="gets every command and its output")
    add("--work", type=Path, metavar="DIR", help="where to make the temporary folder (700 MB)")
    return parser.parse_args()


GROUPS = {
    "example": builds.check_example,
    "rdc": builds.check_relocatable_code,
    "cublas": builds.check_cublas,
    "inspect": predictions.check_predictions,
    "time": timing.check_time_to_choose,
}


def print_table(gpu: Gpu, toolkit: str, program: str, rows: list[Row]) -> None:
    print(f"{gpu.describe()}; CUDA toolkit {toolkit}; {program}; {time.strftime('%Y-%m-%d')}.\n")
    print("| Check | Result | Seen |\n|---|---|---|")
    for row in rows:
        seen = " ".join("; ".join(row.seen).split()).replace("|", "\\|")
        print(f"| {row.name} | {'passed' if row.passed else '**FAILED**'} | {seen} |")


def check_all(session: Session, options: argparse.Namespace) -> bool:
    gpu = Gpu.assumed() if options.no_gpu else find_gpu(session)
    toolkit = find_toolkit(session, gpu, options.cuda)
    program = session.archway("--version").stdout.strip()
    names = [name for name in GROUPS if name in (options.only or GROUPS)]
    with ThreadPoolExecutor(len(GROUPS)) as pool:
        groups = [pool.submit(GROUPS[n], session, gpu, toolkit) for n in names if n != "time"]
        if options.bundle:
            groups.append(pool.submit(builds.check_bundle, session, gpu, options.bundle.absolute()))
        rows = [row for group in groups for row in group.result()]
    if "time" in names:  # once the machine is quiet
        rows += GROUPS["time"](session, gpu, toolkit)
    print_table(gpu, toolkit.release, program, rows)
    return bool(rows) and all(row.passed for row in rows)


def main() -> int:
    options = parse_arguments()
    started = time.monotonic()
    try:
        with (
            options.log.open("w", encoding="utf-8") as log,
            tempfile.TemporaryDirectory(prefix="gpu-check-", dir=options.work) as work,
        ):
            program, seconds = options.archway.absolute(), 60 * options.minutes
            session = Session(program, Path(work).resolve(), log, seconds)
            if options.make_bundle:
                builds.make_bundle(session, options.cuda or "12.4", options.make_bundle)
                return 0
            passed = check_all(session, options)
    except (Failure, OSError) as failure:
        print(f"check_gpu.py: {failure}", file=sys.stderr)
        return 2
    verdict = "All passed" if passed else "Some FAILED"
    print(f"{verdict} in {time.monotonic() - started:.0f} s; see {options.log}", file=sys.stderr)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
