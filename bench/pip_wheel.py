#!/usr/bin/env python3
"""Builds llama-cpp-python's wheel with CUDA twice under each cache, and once with none.

Build isolation is on, so each build has new random folders. Every build takes minutes on 16 cores:
choose among them with --with. For --offline, the folder needs the package's sdist and the wheels
of scikit-build-core and its dependencies.

The counts of ccache and sccache include some of CMake's trial compiles. Archway leaves those alone.
"""

import contextlib
import json
import os
import re

import frame
import wheels

CONTENDERS = ["archway", "plain", "ccache", "sccache"]


def environment(bench, name, launcher=None):
    nvcc = bench.tool("nvcc")
    cmake_arguments = [
        "-DGGML_CUDA=on",
        "-DGGML_CCACHE=off",  # or it takes whichever cache is on PATH
        f"-DCMAKE_CUDA_ARCHITECTURES={bench.options.arch}-real",
        bench.options.cmake_args,
    ]
    temporary = bench.work / "tmp"
    temporary.mkdir(exist_ok=True)
    languages = ["C", "CXX", "CUDA"] if launcher else []
    return bench.environment(
        name,
        CMAKE_ARGS=" ".join(cmake_arguments),
        CMAKE_BUILD_PARALLEL_LEVEL=frame.core_count(),
        CUDACXX=nvcc,
        PATH=os.pathsep.join([str(nvcc.parent), os.environ["PATH"]]),
        TMPDIR=temporary,
        **{f"CMAKE_{language}_COMPILER_LAUNCHER": launcher for language in languages},
    )


def with_plain(bench, command):
    return [wheels.build(bench, "plain", command, environment(bench, "plain"))]


def with_archway(bench, command):
    env = environment(bench, "archway")
    return [wheels.build_under_archway(bench, f"archway-{n}", command, env) for n in (1, 2)]


def with_ccache(bench, command):
    ccache = bench.tool("ccache")
    env = environment(bench, "ccache", ccache)
    env |= {"CCACHE_BASEDIR": env["TMPDIR"], "CCACHE_NOHASHDIR": "1"}  # its best for moved folders
    builds = []
    for number in (1, 2):
        frame.measure([ccache, "--zero-stats"], env=env)
        build = wheels.build(bench, f"ccache-{number}", command, env)
        counters = json.loads(
            frame.measure([ccache, "--print-stats", "--format=json"], env=env).output
        )
        build.hits = counters["direct_cache_hit"] + counters["preprocessed_cache_hit"]
        build.compiles = build.hits + counters["cache_miss"]
        builds.append(build)
    return builds


def whole_compiles(counts):
    """sccache also counts each step of an nvcc compile, under names of their own."""
    return sum(n for kind, n in counts["counts"].items() if re.fullmatch(r"C/C\+\+|CUDA", kind))


def with_sccache(bench, command):
    sccache = bench.tool("sccache")
    env = environment(bench, "sccache", sccache)
    env["SCCACHE_BASEDIRS"] = env["TMPDIR"]
    builds = []
    with contextlib.closing(frame.SccacheServer(sccache, bench.work / "sccache", env)) as server:
        for number in (1, 2):
            frame.measure([sccache, "--zero-stats"], env=server.env)
            before = server.cpu_seconds()
            build = wheels.build(bench, f"sccache-{number}", command, server.env)
            build.timing.cpu += server.cpu_seconds() - before
            shown = frame.measure([sccache, "--show-stats", "--stats-format=json"], env=server.env)
            stats = json.loads(shown.output)["stats"]
            build.hits = whole_compiles(stats["cache_hits"])
            build.compiles = build.hits + whole_compiles(stats["cache_misses"])
            builds.append(build)
    return builds


def compare(bench, ours, peer, theirs):
    for label, own, other in (("first", ours[0], theirs[0]), ("second", ours[1], theirs[-1])):
        bench.ratio(f"{label} build, wall", own.timing.wall, peer, other.timing.wall)
        bench.ratio(f"{label} build, CPU", own.timing.cpu, peer, other.timing.cpu)
    if peer != "plain":
        shares = 100 * ours[1].hit_share, 100 * theirs[1].hit_share
        bench.ratio("second build, hits", shares[0], peer, shares[1], unit="%")
    bench.check(f"the wheel holds the same files as {peer}'s", ours[1].files() == theirs[0].files())
    same_exports = ours[1].exports() == theirs[0].exports()
    bench.check(f"its libraries export the same symbols as {peer}'s", same_exports)


def main():
    parser = frame.parser(__doc__)
    wheels.add_options(parser, "llama-cpp-python")
    parser.add_argument("--arch", default="80", help="the one architecture (default: 80)")
    parser.add_argument("--cmake-args", default="", metavar="TEXT", help="added to CMAKE_ARGS")
    parser.add_argument(
        "--with", dest="contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS
    )
    options = parser.parse_args()
    command = wheels.pip(options, "wheel", "--verbose", *wheels.from_source(options.package))
    makers = dict(archway=with_archway, plain=with_plain, ccache=with_ccache, sccache=with_sccache)
    with frame.Bench(options) as bench:
        builds = {name: makers[name](bench, command) for name in dict.fromkeys(options.contenders)}
        rows = [
            [f"{name} {number}", f"{build.timing.wall:.1f} s", f"{build.timing.cpu:.1f} s"]
            + [f"{build.hits} of {build.compiles}" if build.compiles else "-"]
            for name, series in builds.items()
            for number, build in enumerate(series, 1)
        ]
        print(frame.table(["Build", "Wall", "CPU", "Hits"], rows))
        if ours := builds.pop("archway", None):
            wheels.check_second_build(bench, *ours)
            for peer, theirs in builds.items():
                compare(bench, ours, peer, theirs)


if __name__ == "__main__":
    main()
