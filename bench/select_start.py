#!/usr/bin/env python3
"""Chooses among eight variants, beside starting the driver alone.

The driver is a stand-in with eight GPUs that starts at once, so the difference is Archway's own.
"""

import json
import shutil
import statistics

import frame
from support import REPOSITORY, machines, write_tree

LIMIT = 0.005
VARIANTS = {
    "cpu": machines.cpu(),
    "cpu_avx": machines.cpu("avx"),
    "cpu_avx2": machines.cpu("avx2", "fma"),
    "cpu_avx512": machines.cpu("avx512"),
    "cuda_11": machines.cuda("11.8", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 compute_86"),
    "cuda_12": machines.cuda("12.8", "sm_60 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 compute_90"),
    "cuda_13": machines.cuda("13.0", "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120 compute_120"),
    "rocm": machines.rocm("gfx900 gfx90a:xnack- gfx942 gfx1030 gfx1100"),
}


def prepare(bench, env):
    """The platform's folder, with a starter, and with the timer as each variant's program."""
    timer = bench.work / "timer"
    sources = [
        REPOSITORY / "bench/sources/select_timer.c",
        bench.program.parent / "libarchway-select.a",
    ]
    frame.measure([bench.tool("gcc"), "-O2", f"-I{REPOSITORY}/src", *sources, "-ldl", "-o", timer])
    targets = {
        "app": {"kind": "program", "sources": "a.c"},
        "start": {"kind": "starter", "starts": "app"},
    }
    project = {"a.c": "int main(void) {}", "archway.yaml": json.dumps({"targets": targets})}
    frame.measure([bench.program, "build"], write_tree(bench.work, project), env)
    folder = machines.write_dist(bench.work, VARIANTS)
    for name in VARIANTS:
        shutil.copy(timer, folder / name / "app")
    return folder


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        folder = prepare(bench, bench.environment())
        machines.write_kfd(bench.work, "gfx1036")
        env = bench.environment(
            LD_LIBRARY_PATH=machines.stand_in_driver(bench.work),
            ARCHWAY_PROBE_ROOT=bench.work,
            **machines.nvidia(",".join(["90"] * 8)),
        )
        app, chosen = folder / "cuda_13/app", set()

        def inside(*arguments):
            seconds, result = frame.measure([app, *arguments], env=env).output.split()
            chosen.add(result)
            return float(seconds)

        def whole(*command):
            return frame.measure(command, env=env).wall

        def compare(figure, ours, theirs, runs=options.runs, at_most=1):
            pairs = [(ours(), theirs()) for _ in range(runs)]
            with_choice, without = map(statistics.median, zip(*pairs))
            bench.ratio(figure, with_choice, "driver alone", without)
            bench.ratio(f"{figure}, beyond that", with_choice - without, "limit", LIMIT, at_most)

        compare("library call", lambda: inside(0, folder), lambda: inside(0))
        compare("starter", lambda: whole(folder / "start"), lambda: whole(app))
        select = [bench.program, "select", folder, "--", "app"]
        compare("archway select", lambda: whole(*select), lambda: whole(app))
        large = "library call in a 500 MB process"
        compare(large, lambda: inside(500, folder), lambda: inside(0), min(options.runs, 9), None)
        bench.check("each run took cuda_13", chosen == {"cuda_13", "driver"})


if __name__ == "__main__":
    main()
