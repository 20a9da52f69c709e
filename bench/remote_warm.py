#!/usr/bin/env python3
"""An empty machine builds CUDA sources from a warm server, beside sccache on the same server.

Archway's machine has other source and toolkit folders than the one that filled the server.
sccache's has the same ones, since it would miss otherwise.
"""

import json
import shutil

import builds
import compiles
import frame
from support import device, read_journal, servers, tools

# sccache asks whether a folder exists before it writes there. nginx makes folders as needed.
FOLDERS_EXIST = """if ($request_method = PROPFIND) { return 207 '<?xml version="1.0"?>
<D:multistatus xmlns:D="DAV:"><D:response><D:href>/</D:href><D:propstat><D:prop>
<D:getlastmodified>Thu, 01 Jan 2026 00:00:00 GMT</D:getlastmodified>
<D:resourcetype><D:collection/></D:resourcetype></D:prop><D:status>HTTP/1.1 200 OK</D:status>
</D:propstat></D:response></D:multistatus>'; }"""
SOURCE = """#include <cuda_fp16.h>
__global__ void scale{0}(__half *p) {{ p[threadIdx.x] = __float2half({0}.5f); }}
void launch{0}(__half *p) {{ scale{0}<<<1, 32>>>(p); }}
"""


def start_server(bench):
    """The environment that leads both tools to it."""
    folder = bench.work / "server"
    if bench.options.server == "nginx":
        server = servers.Nginx(tools.find("nginx"), folder, FOLDERS_EXIST)
        env = bench.enter_context(server.start()).env
        return env | {"SCCACHE_WEBDAV_ENDPOINT": f"{env['ARCHWAY_REMOTE_CACHE']}-sccache"}
    server = bench.enter_context(servers.Minio(tools.find("minio"), folder).start())
    return server.env | {
        "SCCACHE_BUCKET": server.BUCKET,
        "SCCACHE_REGION": server.REGION,
        "SCCACHE_ENDPOINT": server.env["AWS_ENDPOINT_URL"],
        "SCCACHE_S3_USE_SSL": "false",
    }


def write_project(bench, name, *compiler):
    options, root = bench.options, bench.work / name
    words = [*compiler, "-O3"]
    words += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in options.archs.split()]
    lines = ["rule nvcc", f"  command = {' '.join(map(str, words))} -c $in -o out/$in.o"]
    for number in range(options.sources):
        builds.write(root / f"k{number}.cu", SOURCE.format(number))
        lines.append(f"build out/k{number}.cu.o: nvcc k{number}.cu")
    builds.write(root / "build.ninja", "\n".join(lines) + "\n")
    return root


def main():
    parser = frame.parser(__doc__)
    add = parser.add_argument
    add("--server", choices=["nginx", "minio"], default="nginx", help="default: nginx")
    add("--sources", type=int, default=20, help="default: 20")
    add("--archs", default="80 90", metavar="LIST", help="default: '80 90'")
    add("--runs", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        nvcc, sccache = tools.find("nvcc-13.0"), bench.tool("sccache")
        ninja = [bench.tool("ninja"), f"-j{frame.core_count()}"]
        bench.tool("cuobjdump")
        shared = start_server(bench)
        filled = write_project(bench, "filled", nvcc)
        ours = write_project(bench, "other", tools.copy_toolkit(nvcc, bench.work / "cuda"))
        theirs = write_project(bench, "peer", sccache, nvcc)
        compiles.settle()

        def on_empty_machine(root, name):
            shutil.rmtree(root / "out", ignore_errors=True)
            env = servers.without_outside_services(bench.environment(name)) | shared
            if root != theirs:
                env["ARCHWAY_JOURNAL"] = str(bench.work / f"{name}.jsonl")
                return frame.measure([bench.program, "run", "--", *ninja], root, env)
            server = frame.SccacheServer(sccache, bench.work / name, env)
            try:
                timing = frame.measure(ninja, root, server.env)
                asking = [sccache, "--show-stats", "--stats-format=json"]
                timing.output = frame.measure(asking, env=server.env).output
                return timing
            finally:
                server.close()

        frame.say("filling the server")
        on_empty_machine(filled, "filling")
        on_empty_machine(theirs, "peer-filling")
        rounds = [
            (on_empty_machine(ours, f"ours{n}"), on_empty_machine(theirs, f"peer{n}"))
            for n in range(options.runs)
        ]
        archway, peer = map(frame.median, zip(*rounds))
        figure = f"empty machine, {options.sources} CUDA files from {options.server}"
        bench.ratio(figure, archway.wall, "sccache", peer.wall, at_most=0.1)

        events = read_journal(bench.work / "ours0.jsonl")
        all_hit = events.where(remote=True).levels() == ["object"] * options.sources
        bench.check("archway runs no compiler", all_hit and not events.where(executed=True))
        stats = json.loads(rounds[0][1].output)["stats"]
        misses = sum(stats["cache_misses"]["counts"].values())
        bench.check("sccache hits too", stats["cache_hits"]["counts"] and not misses)
        codes = [device.device_code(root / "out/k0.cu.o") for root in (ours, theirs)]
        bench.check("both give the same device code", codes[0] and codes[0] == codes[1])


if __name__ == "__main__":
    main()
