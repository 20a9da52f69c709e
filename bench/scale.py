#!/usr/bin/env python3
"""That time and memory grow no faster than the input, and that a hit costs the same at any size.

Each figure at the large size stands beside the one at the small size. It is per source or per
entry, except for hits. Times are Archway's own CPU time, since the compilers' would hide it.

The sources are real and tiny. The cache's entries are real but for those that fill it, which are
sparse files with an entry's name, each with its own inode and time: a million take no data blocks.

The defaults make a short run. The full sizes are `--sources 2000 --entries 100000`.
"""

import hashlib
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import builds
import frame

# Room for noise and for n log n. A quadratic term that matters shows as several times.
LINEAR = 1.5
SAME = 1.15
ENTRY_SIZE = 4096
MEMORY_FOLDER = "/dev/shm"


def watch_peak(pid):
    """Until it ends. The peak that wait4 gives is at least this script's, and any compiler's."""
    peak = 0
    while match := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
        peak = int(match[1]) * 1024
        time.sleep(0.001)
    return peak


def own_cost(command, cwd, env):
    """Like frame.measure, but the CPU time and the memory are those of the process alone."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        peak = watch_peak(process.pid)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        nanoseconds = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])
        process.wait()
        log.seek(0)
        output = log.read()
    if process.returncode:
        sys.exit(f"exit {process.returncode} from {command}\n{output}")
    return frame.Timing(0, nanoseconds / 1e9, peak, output)


def compare(bench, sizes, noun, small, large):
    peer = f"at {sizes[0]:,}"
    for name in small:
        for what, unit, scale in ("cpu", "us", 1e6), ("peak_memory", "KB", 1 / 1024):
            few, many = (
                getattr(costs[name], what) * scale / size
                for costs, size in zip((small, large), sizes)
            )
            figure = f"{name}, {what.replace('_', ' ')} per {noun} at {sizes[1]:,}"
            bench.ratio(figure, many, peer, few, at_most=LINEAR, unit=unit)


def write_project(root, count):
    """Half of the sources are in one folder, and the rest in folders of 50. A tenth as many more
    are excluded by name."""
    spare = [f"src/spare/unit{number}.c" for number in range(count // 10)]
    for path in spare:
        builds.write(root / path, "#error\n")
    manifest = f"""flags: [-O0, -pipe]
include: [include]
targets:
  units: {{kind: static, sources: ['src/**/*.c'], exclude: {spare}}}
  app: {{kind: program, sources: [main.c], needs: [units]}}
"""
    builds.write(root / "archway.yaml", manifest)
    for number in range(count):
        builds.write(
            root / f"src/part{number // 100 if number % 2 else ''}/unit{number}.c",
            f'#include "common.h"\nint unit{number}(void) {{ return BASE + {number}; }}\n',
        )
    builds.write(root / "include/common.h", "#define BASE 1\n")
    last = f"unit{count - 1}"
    builds.write(
        root / "main.c",
        f'#include <stdio.h>\nint {last}(void);\nint main(void) {{ printf("%d", {last}()); }}\n',
    )


def measure_project(bench, count):
    frame.say(f"building {count:,} sources")
    root, env = bench.work / f"project-{count}", bench.environment(f"project-{count}")
    write_project(root, count)
    if os.access(MEMORY_FOLDER, os.W_OK):  # the harder case: scratch files there are measured
        env["TMPDIR"] = MEMORY_FOLDER

    def archway(*words, runs=1):
        return frame.median(own_cost([bench.program, *words], root, env) for _ in range(runs))

    def said():
        return frame.measure([bench.program, "explain"], root, env).output

    costs = {"cold build": archway("build")}
    archway("build")
    costs["nothing changed"] = archway("build", runs=5)
    shutil.rmtree(root / ".archway")
    costs["all hits"] = archway("build")
    bench.check(f"{count} sources hit", f"; {count + 3} from the cache" in said())
    costs["explain"] = archway("explain", runs=3)
    costs["report"] = archway("report", runs=3)
    with open(root / "src/part/unit0.c", "a") as source:
        source.write("int edited;\n")
    costs["one edit"] = archway("build")
    bench.check("one of them is compiled again", "\n1 file: src/part/unit0.c changed" in said())
    [program] = root.glob("dist/*/cpu/app")
    bench.check("the program is right", frame.measure([program]).output == str(count))
    (root / "archway.yaml").unlink()
    costs["init"] = archway("init")
    return costs


def fill(cache, count):
    folders = [cache / "v1" / name for name in ("results", "blobs")]
    for folder in folders:
        for shard in range(256):
            (folder / f"{shard:02x}").mkdir(parents=True, exist_ok=True)
    for number in range(count):
        name = hashlib.sha256(b"%d" % number).hexdigest()
        file = os.open(f"{folders[number % 2]}/{name[:2]}/{name[2:]}", os.O_WRONLY | os.O_CREAT)
        os.ftruncate(file, ENTRY_SIZE)
        os.close(file)


def measure_caches(bench, sizes, runs):
    builds.write(bench.work / "a.c", "#include <stdio.h>\nint a(void) { return EOF; }\n")
    journal = bench.work / "journal.jsonl"
    hit = [bench.program, "gcc", "-c", "a.c"]
    envs = [bench.environment(f"cache-{size}", ARCHWAY_CACHE_SIZE="1000G") for size in sizes]
    for size, env in zip(sizes, envs):
        frame.say(f"filling a cache with {size:,} entries")
        fill(Path(env["ARCHWAY_CACHE"]), size)
        frame.measure(hit, bench.work, env)
    os.sync()

    for name, more in ("hit", {}), ("hit with a journal", {"ARCHWAY_JOURNAL": str(journal)}):
        # In turns, so that a change in the machine's speed falls on both.
        turns = [[frame.measure(hit, bench.work, env | more) for env in envs] for _ in range(runs)]
        few, many = (statistics.median(turn.cpu for turn in each) for each in zip(*turns))
        bench.ratio(f"{name}, cpu at {sizes[1]:,}", many, f"at {sizes[0]:,}", few, at_most=SAME)
    bench.check("each was a hit", journal.read_text().count('"level":"object"') == 2 * runs)

    costs = []
    for size, env in zip(sizes, envs):
        actions = {
            "trim, nothing to remove": ["trim"],
            "trim to half": ["trim", f"--size={size * ENTRY_SIZE // 2}"],
            "clear": ["clear"],
        }
        done = {
            name: own_cost([bench.program, "cache", *words], bench.work, env)
            for name, words in actions.items()
        }
        left = [int(timing.output.split("; ")[1].split()[0]) for timing in done.values()]
        bench.check(
            f"{size} entries are counted, halved and cleared",
            left[0] >= size and 0.45 * size < left[1] <= size / 2 and left[2] == 0,
        )
        costs.append(done)
    compare(bench, sizes, "entry", *costs)


def main():
    parser = frame.parser(__doc__)
    add = parser.add_argument
    add("--sources", type=int, default=300, help="the small size; 0 skips. Default: 300")
    add("--entries", type=int, default=20_000, help="the small size; 0 skips. Default: 20000")
    add("--factor", type=int, default=10, help="how much larger the large size is. Default: 10")
    add("--runs", type=int, default=200, help="of each hit. Default: 200")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        if options.sources:
            sizes = options.sources, options.sources * options.factor
            compare(bench, sizes, "source", *(measure_project(bench, size) for size in sizes))
        if options.entries:
            measure_caches(bench, (options.entries, options.entries * options.factor), options.runs)


if __name__ == "__main__":
    main()
