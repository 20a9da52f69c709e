#!/usr/bin/env python3
"""What a remote executor that is absent, hung or stuck adds to a cold build."""

import socket

import frame
from support import executor, servers, write_tree

MANIFEST = """
    name: p
    variants: {cpu: {}}
    targets:
      p: {kind: static, sources: ["*.cc"], flags: [-O2]}
"""
SOURCE = """
    #include <map>
    #include <string>
    int f%d(std::map<std::string, int> &m, const char *s) { return m[s]++; }
"""
MOST_ADDED_SECONDS = 5


def build(bench, project, name, address):
    env = servers.without_outside_services(bench.environment(name, ARCHWAY_REMOTE_EXEC=address))
    frame.measure([bench.program, "clean"], project, env)
    timing = frame.measure([bench.program, "build"], project, env, cores=2)
    return timing, next((project / "dist").rglob("libp.a")).read_bytes()


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--small", action="store_true", help="a few files, for a quick trial")
    with frame.Bench(parser.parse_args()) as bench, socket.socket() as closed:
        project = bench.work / "project"
        count = 4 if bench.options.small else 32
        write_tree(project, {f"f{i}.cc": SOURCE % i for i in range(count)})
        write_tree(project, {"archway.yaml": MANIFEST})
        closed.bind((servers.LOOPBACK, 0))
        (bench.work / "server").mkdir()
        server = executor.Executor(bench.tool, bench.work / "server", [])
        try:
            alone, expected = build(bench, project, "alone", "none")
            for mood in ("absent", "hung", "stuck"):
                server.mood = mood
                nowhere = f"grpc://{servers.LOOPBACK}:{closed.getsockname()[1]}"
                address = nowhere if mood == "absent" else server.address
                timing, made = build(bench, project, mood, address)
                bench.check(f"{mood} server: the same library", made == expected)
                # A stuck server is alive, and is given twice a step's time.
                allowed = None if mood == "stuck" else 1 + MOST_ADDED_SECONDS / alone.wall
                bench.ratio(
                    f"{mood} server, wall", timing.wall, "no server", alone.wall, at_most=allowed
                )
        finally:
            server.kill()


if __name__ == "__main__":
    main()
