#!/usr/bin/env python3
"""A cold build of CUDA and C++ sources that fills every core, beside CMake with Ninja."""

import re

import builds
import compiles
import frame
from support import device, tools

MAIN = """#include <iostream>
#include <sstream>
std::string commonest_words_0(std::istream &text, size_t limit);
int main() { std::istringstream text("b a b"); std::cout << commonest_words_0(text, 2); }
"""


def write_sources(root, copies):
    """Each copy has names of its own, so that no cache can serve one with another."""
    builds.write(root / "main.cpp", MAIN)
    builds.write(root / "src/common.cuh", (compiles.OWN_SOURCES / "common.cuh").read_text())
    sources = []
    for number in range(copies):
        for name in "matmul.cu", "words.cpp":
            text = (compiles.OWN_SOURCES / name).read_text()
            sources.append(f"src/{number}_{name}")
            builds.write(
                root / sources[-1],
                re.sub(r"\b(multiply|matmul|commonest_words)\b", rf"\1_{number}", text),
            )
    return sources


def write_projects(root, sources, archs, defines):
    builds.write(
        root / "archway.yaml",
        f"variants:\n  gpu: {{cuda: any, archs: {' '.join(archs)}}}\n"
        f"defines: [{', '.join(defines)}]\ncxx: {{std: 17}}\ncuda: {{std: 17}}\n"
        "targets:\n"
        "  kernels: {kind: shared, sources: [src/*.cu, src/*.cpp]}\n"
        "  app: {kind: program, sources: [main.cpp], needs: [kernels]}\n",
    )
    builds.write(
        root / "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\n"
        f"set(CMAKE_CUDA_ARCHITECTURES {' '.join(f'{arch}-real' for arch in archs)})\n"
        "project(cold CXX CUDA)\nset(CMAKE_CXX_STANDARD 17)\nset(CMAKE_CUDA_STANDARD 17)\n"
        f"add_compile_definitions({' '.join(defines)})\n"
        f"add_library(kernels SHARED {' '.join(sources)})\n"
        "add_executable(app main.cpp)\ntarget_link_libraries(app kernels)\n",
    )


def main():
    parser = compiles.parser(__doc__, archs="80 90", outside=False)
    parser.add_argument("--copies", type=int, help="of each source; default: three a core")
    options = parser.parse_args()
    cores = frame.core_count()
    with frame.Bench(options) as bench:
        root, nvcc = bench.work / "project", bench.tool("nvcc")
        bench.tool("cuobjdump")
        sources = write_sources(root, options.copies or 3 * cores)
        write_projects(
            root, sources, options.archs.replace(",", " ").split(), [f"SMALL={int(options.small)}"]
        )
        compiles.settle()

        def environment(name):
            return bench.environment(name, ARCHWAY_TOOLCHAINS=tools.toolkit_root(nvcc))

        frame.say("building with CMake and Ninja")
        ninja, configuring = builds.configure(
            bench, root, environment("cmake"), f"CMAKE_CUDA_COMPILER={nvcc}"
        )
        peer = frame.measure([*ninja, f"-j{cores}"], root, environment("cmake"))
        [peers_library] = (root / builds.CMAKE_FOLDER).glob("libkernels.so")

        for name, flags in ("cold", []), ("--reproducible", ["--reproducible"]):
            frame.say(f"building with Archway: {name}")
            frame.measure([bench.program, "clean"], root, environment(name))
            ours = frame.measure([bench.program, "build", *flags], root, environment(name))
            bench.ratio(
                f"{name}, wall",
                ours.wall,
                "CMake and Ninja",
                (configuring + peer).wall,
                at_most=1.1,
            )
            bench.ratio(f"{name}, wall", ours.wall, "Ninja alone", peer.wall)
            bench.ratio(f"{name}, CPU", ours.cpu, "Ninja alone", peer.cpu)
            [library] = root.glob("dist/*/gpu/libkernels.so")
            same = kernels_of(library) and kernels_of(library) == kernels_of(peers_library)
            bench.check(f"{name}: the same machine code", same)
        builds.check_programs(bench, root, "gpu")


def kernels_of(library):
    """The two builds link their objects in different orders."""
    return sorted(re.findall(r"Function : .*?\.{10}", device.sass(library), re.S))


if __name__ == "__main__":
    main()
