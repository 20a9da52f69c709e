#!/usr/bin/env python3
"""What a distant server adds to a warm build of 500 files, and a dead one to a cold build."""

import itertools
import json
import shutil

import builds
import compiles
import frame
from support import servers, tools

DELAY_SECONDS = 0.05


class Project:
    def __init__(self, bench, name, count):
        self.bench, self.root = bench, bench.work / name
        self.serials = itertools.count()
        lines = ["rule cc", "  command = gcc -O2 -c $in -o $out"]
        for number in range(count):
            builds.write(self.root / f"u{number}.c", f"int u{number}(void) {{ return {number}; }}")
            lines.append(f"build out/u{number}.o: cc u{number}.c")
        builds.write(self.root / "build.ninja", "\n".join(lines) + "\n")
        builds.write(self.root / "archway.yaml", "targets: {u: {kind: static, sources: ['*.c']}}")
        ninja = [bench.tool("ninja"), f"-j{frame.core_count()}"]
        self.commands = {"build": ["build"], "run": ["run", "--", *ninja]}

    def on_empty_machine(self, way, server):
        """The time, what was built, and how many compiles missed."""
        for folder in "out", "dist", ".archway":
            shutil.rmtree(self.root / folder, ignore_errors=True)
        env = self.bench.environment(f"{self.root.name}{next(self.serials)}")
        env = servers.without_outside_services(env) | server
        timing = frame.measure([self.bench.program, *self.commands[way]], self.root, env)
        made = sorted([*self.root.glob("out/*.o"), *self.root.glob("dist/**/*.a")])
        stats = frame.measure([self.bench.program, "cache", "stats", "--json"], env=env).output
        return timing, [path.read_bytes() for path in made], json.loads(stats)["compiles"]["miss"]


def measure_distance(bench, project, server):
    near, far = (bench.enter_context(servers.Relay(server, d)).env for d in (0, DELAY_SECONDS))
    for way in project.commands:
        _, right, _ = project.on_empty_machine(way, server.env)
        rounds = [
            [project.on_empty_machine(way, env) for env in (near, far)]
            for _ in range(bench.options.runs)
        ]
        quick, slow = (frame.median(run[0] for run in runs) for runs in zip(*rounds))
        figure = f"{way}, {bench.options.sources} warm files, 50 ms away"
        bench.ratio(figure, slow.wall, "no delay", quick.wall, at_most=max(2, 1 + 3 / quick.wall))
        same = all(run[1:] == (right, 0) for runs in rounds for run in runs)
        bench.check(f"{way} compiles nothing, and gives the same files", right and same)


def measure_death(bench, project, server):
    for fault in server.freeze, server.kill:
        fault()
        for way in project.commands:
            alone, right, _ = project.on_empty_machine(way, {})
            timing, made, _ = project.on_empty_machine(way, server.env)
            figure = f"{way}, cold, {'hung' if fault == server.freeze else 'killed'} server"
            bench.ratio(figure, timing.wall, "no server", alone.wall, at_most=1 + 5 / alone.wall)
            warned_once = timing.output.count("the remote cache") == 1
            bench.check(f"{figure}: the same files, one warning", made == right and warned_once)


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--sources", type=int, default=500, help="default: 500")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        server = servers.Nginx(tools.find("nginx"), bench.work / "server")
        bench.enter_context(server.start())
        warm, cold = Project(bench, "warm", options.sources), Project(bench, "cold", 20)
        compiles.settle()
        measure_distance(bench, warm, server)
        measure_death(bench, cold, server)


if __name__ == "__main__":
    main()
