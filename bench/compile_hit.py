#!/usr/bin/env python3
"""The time of one warm hit, for a CUDA file and for a C++ file."""

import compiles
import frame
from compiles import Contender

# An sccache hit preprocesses again, so a few runs tell enough.
SCCACHE_RUNS = 3


def ccache_direct_hits(ccache):
    printed = frame.measure([*ccache.prefix, "--print-stats"], env=ccache.env).output
    return int(dict(line.split("\t") for line in printed.splitlines())["direct_cache_hit"])


def main():
    parser = compiles.parser(__doc__, archs="80 86 90")
    parser.add_argument("--runs", type=int, default=100, help="default: 100")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        workload = compiles.Workload(bench, ["attention.cu", "words.cpp"])
        ours, ccache, sccache = (Contender(workload, n) for n in ["archway", *compiles.PEERS])
        plain = Contender(workload, None)
        compiles.fill_caches([ours, ccache, sccache, plain])

        for source in workload.sources:
            # In turns, so that a change in the machine's speed falls on both.
            turns = [
                (ours.compile([source]), ccache.compile([source])) for _ in range(options.runs)
            ]
            hit, theirs = map(frame.median, zip(*turns))
            bench.ratio(f"hit, {source}", hit.wall, "ccache", theirs.wall, at_most=1.0)
            runs = min(options.runs, SCCACHE_RUNS)
            theirs = frame.median(sccache.compile([source]) for _ in range(runs))
            bench.ratio(f"hit, {source}", hit.wall, "sccache", theirs.wall)

        count = len(workload.sources)
        ours.compile(journal=True)
        bench.check("archway hits whole objects", ours.events.levels() == ["object"] * count)
        bench.check(
            "ccache hits in direct mode", ccache_direct_hits(ccache) == options.runs * count
        )
        workload.check_outputs(ours, plain)


if __name__ == "__main__":
    main()
