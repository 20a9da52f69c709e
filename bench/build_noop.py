#!/usr/bin/env python3
"""A build in which nothing has changed, with 2,000 sources, beside Ninja."""

import builds
import frame


def write_sources(root, count):
    """Folders of 50 sources. Each reads a shared header, its folder's, and some of libc's."""
    builds.write(
        root / "include/common.h", "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
    )
    sources = []
    for number in range(count):
        folder = f"src/part{number // 50}"
        builds.write(
            root / folder / "part.h", f'#include "common.h"\n#define PART {number // 50}\n'
        )
        sources.append(f"{folder}/unit{number}.c")
        builds.write(
            root / sources[-1],
            f'#include "part.h"\nint unit{number}(void) {{ return PART + {number}; }}\n',
        )
    last = f"unit{count - 1}"
    calls = f"int unit0(void), {last}(void);\n"
    builds.write(
        root / "main.c",
        f'#include "common.h"\n{calls}int main(void) {{ printf("%d", unit0() + {last}()); }}\n',
    )
    return sources


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--sources", type=int, default=2000, help="default: 2000")
    parser.add_argument("--runs", type=int, default=30, help="default: 30")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        root = bench.work / "project"
        sources = write_sources(root, options.sources)
        builds.write(
            root / "archway.yaml",
            "targets:\n"
            "  units: {kind: static, sources: ['src/**/*.c'], include: [include]}\n"
            "  app: {kind: program, sources: [main.c], needs: [units]}\n",
        )
        builds.write(
            root / "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.18)\nproject(noop C)\n"
            f"add_library(units STATIC {' '.join(sources)})\n"
            "target_include_directories(units PUBLIC include)\n"
            "add_executable(app main.c)\ntarget_link_libraries(app units)\n",
        )
        env = bench.environment()
        ours, theirs = [bench.program, "build"], builds.configure(bench, root, env)[0]
        frame.say("building both once")
        for command in ours, theirs, ours, theirs:
            frame.measure(command, root, env)

        rounds = [
            [frame.measure(command, root, env) for command in (ours, theirs)]
            for _ in range(options.runs)
        ]
        archway, ninja = (frame.median(times) for times in zip(*rounds))
        bench.ratio(
            f"nothing changed, {options.sources} sources",
            archway.wall,
            "Ninja",
            ninja.wall,
            at_most=2,
        )
        bench.check(
            "neither did any work",
            all("up to date: cpu" in a.output and "no work to do" in n.output for a, n in rounds),
        )
        builds.check_programs(bench, root, "cpu")


if __name__ == "__main__":
    main()
