#!/usr/bin/env python3
"""Edits CUDA sources at random, and compares Archway's output with plain nvcc's after each edit.

All compiles share one cache. Edits come in series, each with its own source, toolkit and flags.
A series depends only on the seed, its number and the toolkits, so --series N repeats one.
Device code is compared by cuobjdump, messages as text, and host code as --verify does it.

A difference is a fault unless it is nvcc's own variation: Archway gave what plain nvcc gave for
an earlier text, and the two texts have the same unoptimised PTX.
"""

import argparse
import os
import random
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from support import Archway, device, tools
from support.cuda_edits import EditedSource
from support.program import program_path

SERIES_LENGTH = 21
SM_80, SM_90 = "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"
# Series take these in turn. There is an odd number, so that each meets both of two toolkits.
FLAG_SETS = [
    ["-c", SM_80, "-gencode=arch=compute_90,code=compute_90"],
    ["-c", "-arch=sm_80"],
    ["-dc", SM_90],
    ["-c", "-O2", "-use_fast_math", SM_90],
    ["-c", "-DNDEBUG", "-gencode=arch=compute_75,code=sm_75"],
    ["-c", "-arch=sm_90", "-lineinfo"],
    ["-dc", "-O2", "-arch=sm_86"],
]


@dataclass
class Tally:
    kinds: Counter = field(default_factory=Counter)  # of edits
    levels: Counter = field(default_factory=Counter)  # that served them
    variations: list = field(default_factory=list)
    faults: list = field(default_factory=list)

    def add(self, other):
        self.kinds += other.kinds
        self.levels += other.levels
        self.variations += other.variations
        self.faults += other.faults


class Series:
    def __init__(self, archway, compilers, seed, number, device_only=False):
        self.archway, self.number = archway, number
        self.source = EditedSource(random.Random(f"{seed}/{number}"))
        self.folder = archway.cwd / f"series-{number}"
        self.folder.mkdir()
        self.name = f"unit{number}.cu"
        self.nvcc = [compilers[number % len(compilers)], "-std=c++17", "--extended-lambda"]
        self.flags = FLAG_SETS[number % len(FLAG_SETS)]
        if device_only:
            relocatable = ["-rdc=true"] if self.flags[0] == "-dc" else []
            self.flags = ["-fatbin", *relocatable, *self.flags[1:]]
        self.earlier = []  # (files, plain nvcc's device code)
        self.tally = Tally()

    def run(self, edits):
        self.step(0, "first text")
        for step in range(1, edits + 1):
            kind = self.source.edit()
            self.tally.kinds[kind] += 1
            self.tally.levels.update(self.step(step, kind))
        return self.tally

    def write(self, files):
        for name, text in zip(["shared.cuh", self.name], files):
            path = self.folder / name
            if not path.exists() or path.read_text() != text:
                path.write_text(text)

    def step(self, step, kind):
        files = self.source.files()
        self.write(files)
        command = [*self.nvcc, *self.flags, self.name, "-o"]
        # Plain nvcc goes first, so that the files are no longer too new to be cached.
        plain = self.archway.plain(*command, "plain.o", cwd=self.folder)
        always = {"ARCHWAY_FINGERPRINT": "always"}
        ours = self.archway(*command, "ours.o", cwd=self.folder, env=always, status=None)
        expected = self.device_code("plain.o")
        assert expected, "plain nvcc made no device code"
        fault, varied = self.judge(ours, plain, files, expected)
        if fault or varied:
            kept = self.folder.with_name(f"{self.folder.name}-edit-{step}")
            shutil.copytree(self.folder, kept)
            (kept / "command").write_text(shlex.join(ours.command) + "\n")
            line = f"series {self.number}, edit {step} ({kind}): {fault or varied}; see {kept}"
            (self.tally.faults if fault else self.tally.variations).append(line)
        self.earlier.append((files, expected))
        return ours.events.levels()

    def judge(self, ours, plain, files, expected):
        """Returns what is wrong, and what merely varied."""
        if ours.returncode != 0 or (ours.stdout, ours.stderr) != (plain.stdout, plain.stderr):
            return f"exit {ours.returncode}, with other messages:\n{ours.stderr}", None
        actual = self.device_code("ours.o")
        images = sorted(i for i in {*actual, *expected} if actual.get(i) != expected.get(i))
        for image in images:
            if not self.is_variation(image, actual.get(image), files):
                return f"{image} differs", None
        verdict = self.verify()
        if verdict != "same" and not (images and verdict.startswith("device")):
            return verdict, None
        return None, images and f"nvcc varied in {' '.join(images)}"

    def is_variation(self, image, actual, files):
        twins = [earlier for earlier, code in self.earlier if actual and code.get(image) == actual]
        now = twins and self.unoptimised(image, files)
        found = any(self.unoptimised(image, twin) == now for twin in twins)
        self.write(files)
        return found

    def unoptimised(self, image, files):
        self.write(files)
        dropped = ("-c", "-fatbin", "-gencode", "-arch")
        flags = [flag for flag in self.flags if not flag.startswith(dropped)]
        flags = ["-rdc=true" if flag == "-dc" else flag for flag in flags]
        flags += ["-ptx", "-Xcicc=-O0", f"-arch=compute_{image.partition('_')[2]}"]
        self.archway.plain(*self.nvcc, *flags, self.name, "-o", "O0.ptx", cwd=self.folder)
        return self.device_code("O0.ptx")

    def device_code(self, name):
        images = device.device_code(self.folder / name)
        if "-lineinfo" not in self.flags:
            return images
        # Debug strings hold the module id as numbers, and a cubin's offsets follow its length.
        return {
            image: device.sass(self.folder / name)
            if image.startswith("sm_")
            else re.sub(r"\.section\s+\.debug_str\s*\{.*?\}", "", text, flags=re.S)
            for image, text in images.items()
        }

    def verify(self):
        driver = self.archway.path.parent / "drivers/compare_outputs"
        return self.archway.plain(driver, "ours.o", "plain.o", cwd=self.folder).stdout.strip()


def run(
    archway,
    compilers,
    edits,
    seed,
    jobs=1,
    only=None,
    progress=lambda tally: None,
    device_only=False,
):
    """Works in archway.cwd, and returns a Tally."""

    def run_series(number):
        length = min(SERIES_LENGTH, edits - number * SERIES_LENGTH)
        return Series(archway, compilers, seed, number, device_only).run(length)

    numbers = range(-(-edits // SERIES_LENGTH)) if only is None else [only]
    total = Tally()
    with ThreadPoolExecutor(jobs) as pool:
        for tally in pool.map(run_series, numbers):
            total.add(tally)
            progress(total)
    return total


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--edits", type=int, default=1000, help="default: 1000")
    add("--seed", type=int, default=1, help="default: 1")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="series at once")
    add("--series", type=int, metavar="N", help="run only this one")
    add("--device-only", action="store_true", help="make fatbins, which takes half the time")
    add("--archway", type=Path, default=program_path(), help="built with -DARCHWAY_TESTS=ON")
    add("--nvcc", type=Path, action="append", help="may be repeated; default: 13.0 and 12.4")
    add("--cuobjdump", type=Path, default=tools.find("cuobjdump"))
    add("--work", type=Path, metavar="DIR", help="where faults and variations are kept")
    options = parser.parse_args()
    found = filter(None, map(tools.find, ["nvcc-13.0", "nvcc-12.4"]))
    options.nvcc = [path.absolute() for path in options.nvcc or found]
    if not options.nvcc or not options.cuobjdump:
        parser.error("nvcc or cuobjdump is missing: name it, or run scripts/test setup")
    if not (options.archway.parent / "drivers/compare_outputs").is_file():
        parser.error(f"{options.archway} has no drivers/ beside it: run scripts/test build")
    tools.CHOSEN["cuobjdump"] = options.cuobjdump
    return options


def counts(counter):
    return ", ".join(f"{name} {count}" for name, count in counter.most_common())


def main():
    options = parse_options()
    if options.work:
        options.work.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix="archway-edits-", dir=options.work)).resolve()
    archway = Archway(work / "home", work, options.archway.absolute())
    started = time.monotonic()

    def progress(tally):
        done, seconds = sum(tally.kinds.values()), time.monotonic() - started
        print(f"{done} edits, {len(tally.faults)} faults, {seconds:.0f} s", file=sys.stderr)

    tally = run(
        archway,
        options.nvcc,
        options.edits,
        options.seed,
        options.jobs,
        options.series,
        progress,
        options.device_only,
    )
    print(f"seed {options.seed}; {' '.join(map(str, options.nvcc))}")
    print(f"{sum(tally.kinds.values())} edits: {counts(tally.kinds)}")
    print(f"served by level: {counts(tally.levels)}")
    print(f"{len(tally.variations)} of nvcc's own variations", *tally.variations, sep="\n  ")
    print(f"{len(tally.faults)} faults", *tally.faults, sep="\n  ")
    shutil.rmtree(archway.home if tally.faults or tally.variations else work)
    if not tally.levels["fingerprint"]:
        sys.exit("no compile was served by a fingerprint, so reuse wasn't put to the test")
    sys.exit(1 if tally.faults else 0)


if __name__ == "__main__":
    main()
