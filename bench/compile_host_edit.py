#!/usr/bin/env python3
"""The first rebuild after an edit to the host side of a shared header; six architectures."""

import sys
from pathlib import Path

import compiles
import frame
from compiles import Contender

CPU_TARGETS = {"ccache": 1 / 4, "sccache": 1 / 3}


def edit(workload, options):
    if options.patch:
        frame.measure(["patch", "-p1", "-i", options.patch.absolute()], workload.root)
        compiles.settle()
    elif options.header:
        with open(workload.root / options.header, "a") as header:
            header.write("\nint declared_by_the_benchmark(int);\n")
        compiles.settle()
    else:
        # This changes the host code of every file, and moves every device function down a line.
        workload.replace("common.cuh", "// host edit", "if (blocks == 0)\n    context.name += '!';")


def main():
    parser = compiles.parser(__doc__, archs="75 80 86 87 89 90")
    edits = parser.add_argument_group("the edit to other sources").add_mutually_exclusive_group()
    edits.add_argument("--header", metavar="FILE", help="append a declaration to this file of DIR")
    edits.add_argument("--patch", type=Path, metavar="FILE", help="apply this with patch -p1")
    options = parser.parse_args()
    if options.root and not (options.header or options.patch):
        sys.exit("--root needs --header or --patch")
    with frame.Bench(options) as bench:
        workload = compiles.Workload(bench, ["attention.cu", "matmul.cu"])
        ours, plain = Contender(workload, "archway"), Contender(workload, None)
        peers = [Contender(workload, peer) for peer in compiles.PEERS]
        compiles.fill_caches([ours, *peers])
        edit(workload, options)

        timing = ours.compile(journal=True)
        frame.say(f"served by level: {' '.join(ours.events.levels())}")
        for other in [*peers, plain]:
            frame.say(f"compiling with {other.name}")
            theirs = other.compile()
            target = CPU_TARGETS.get(other.name)
            bench.ratio("host edit, CPU", timing.cpu, other.name, theirs.cpu, at_most=target)
            bench.ratio("host edit, wall", timing.wall, other.name, theirs.wall)
        workload.check_outputs(ours, plain)
        bench.check("the edit reached every file", "object" not in ours.events.levels())


if __name__ == "__main__":
    main()
