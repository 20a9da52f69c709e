#!/usr/bin/env python3
"""Builds a PyTorch extension from PyPI twice under `archway run`. The second build must hit.

The Python needs torch, setuptools, wheel and ninja: as is usual for extensions, build isolation
is off. Each build starts from a freshly unpacked sdist. causal-conv1d compiles with -lineinfo,
which puts absolute paths in device code, so both are unpacked at the same place unless
--random-folders leaves that to pip.
"""

import os
import shutil
import tarfile

import frame
import wheels


def download(bench, env):
    options, folder = bench.options, bench.work / "sdist"
    arguments = ["--no-build-isolation", "--dest", folder, *wheels.from_source(options.package)]
    frame.measure(wheels.pip(options, "download", *arguments), env=env)
    (sdist,) = folder.iterdir()
    return sdist


def unpack(sdist, folder):
    shutil.rmtree(folder, ignore_errors=True)
    with tarfile.open(sdist) as archive:
        archive.extractall(
            folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {})
        )
    (source,) = folder.iterdir()
    return source


def main():
    parser = frame.parser(__doc__)
    wheels.add_options(parser, "causal-conv1d")
    add = parser.add_argument
    add("--arch", default="8.0", help="TORCH_CUDA_ARCH_LIST, for packages that read it")
    add("--random-folders", action="store_true", help="let pip unpack the sdist")
    add("--plain", action="store_true", help="also build once without Archway")
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        nvcc = bench.tool("nvcc")
        env = bench.environment(
            CAUSAL_CONV1D_FORCE_BUILD="TRUE",  # or its setup.py downloads a wheel
            CUDA_HOME=os.environ.get("CUDA_HOME") or nvcc.parent.parent,
            TORCH_CUDA_ARCH_LIST=options.arch,
        )
        sdist = download(bench, env)

        def command():
            source = sdist if options.random_folders else unpack(sdist, bench.work / "source")
            return wheels.pip(options, "wheel", "--verbose", "--no-build-isolation", source)

        first, second = (
            wheels.build_under_archway(bench, f"archway-{number}", command(), env)
            for number in (1, 2)
        )
        wheels.check_second_build(bench, first, second)
        bench.ratio("second build, wall", second.timing.wall, "first", first.timing.wall)
        bench.ratio("second build, CPU", second.timing.cpu, "first", first.timing.cpu)
        if options.plain:
            plain = wheels.build(bench, "plain", command(), env)
            bench.ratio("first build, wall", first.timing.wall, "plain", plain.timing.wall)
            bench.ratio("first build, CPU", first.timing.cpu, "plain", plain.timing.cpu)
            same_exports = second.exports() == plain.exports()
            bench.check("the extension exports the same symbols as plain nvcc's", same_exports)


if __name__ == "__main__":
    main()
