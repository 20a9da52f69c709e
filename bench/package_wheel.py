#!/usr/bin/env python3
"""Repairs a wheel whose extension links to cuBLAS, beside auditwheel repair.

A slice of cuBLAS is linked as the data of a library of its own.
"""

import os
import sys

import cublas_slice
import frame
from support import packages

HOLDER = r"""
__asm__(".section .rodata\n.incbin \"%s\"\n.text");
int answer(void) { return 42; }
"""
USER = """
int cublasGetProperty(int, int *);
int answer(void) { int major; return cublasGetProperty(0, &major) + 42; }
"""
ASK = "from demo import _core; print(_core.answer())"


def make_input(bench):
    folder, libraries = bench.work / "input", cublas_slice.libraries(bench)
    if bench.options.slice:
        data = cublas_slice.write(libraries, bench.options.slice, bench.work / "slice")
        library = packages.library(folder, "libslice.so.1", HOLDER % data)
    else:
        cublas = libraries[0]
        library = packages.library(
            folder, "libuser.so.1", USER, cublas, f"-Wl,-rpath,{cublas.parent}"
        )
    core = packages.extension(folder / "_core.so", library, f"-Wl,-rpath,{folder}")
    return packages.make_wheel(folder, {"demo/_core.so": core})


def main():
    parser = frame.parser(__doc__)
    cublas_slice.add_options(parser)
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        auditwheel, wheel = bench.tool("auditwheel"), make_input(bench)
        env = bench.environment(PATH=f"{auditwheel.parent}:{os.environ['PATH']}", TMPDIR=bench.work)

        def run(command):
            runs = range(options.runs)
            return frame.median(
                frame.measure(command, bench.work, env, options.cores) for _ in runs
            )

        ours = run([bench.program, "package", "--format=wheel", wheel, "-o", "ours"])
        theirs = run([auditwheel, "repair", wheel, "-w", "theirs"])
        [our_wheel] = bench.work.glob("ours/*.whl")
        [their_wheel] = bench.work.glob("theirs/*.whl")
        sizes = [path.stat().st_size / 2**20 for path in (our_wheel, their_wheel)]
        bench.ratio("wall", ours.wall, "auditwheel", theirs.wall, at_most=1 / 3)
        bench.ratio("CPU", ours.cpu, "auditwheel", theirs.cpu)
        bench.ratio("size", sizes[0], "auditwheel", sizes[1], unit="MB")

        tags, their_tags = map(packages.platform_tags, (our_wheel, their_wheel))
        bench.check("the same tag", tags == their_tags, " ".join(sorted(tags | their_tags)))
        packages.check_wheel(our_wheel)
        frame.measure(packages.install_command(our_wheel, "site"), bench.work)
        (bench.work / "input").rename(bench.work / "hidden")
        answer = frame.measure([sys.executable, "-c", ASK], bench.work / "site").output
        bench.check("pip installs it, and it imports", answer == "42\n")


if __name__ == "__main__":
    main()
