#!/usr/bin/env python3
"""Lists the device code of large real libraries and wheels, beside cuobjdump.

With no PATH it takes the toolkit's cuBLAS, cuBLASLt, cuFFT, cuDNN and NCCL. cuobjdump can't read
a wheel, so its time for one includes unpacking the libraries.
"""

import json
import re
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import frame
from support import tools
from support.device import listed_images, reported_images

LIBRARIES = r"lib(cublas|cublasLt|cufft|cudnn_\w+|nccl)\.so\.\d+"
HEAP_LIMIT = 100 * 10**6
UNPACK = "import sys, zipfile; zipfile.ZipFile(sys.argv[1]).extractall(sys.argv[2], sys.argv[3:])"
# Host libraries make cuobjdump fail, and have nothing to list.
LIST = 'tool=$1; shift; for file; do "$tool" -all -lelf -lptx "$file" || true; done'


def toolkit_libraries(nvcc):
    found = tools.toolkit_root(nvcc.resolve()).glob("**/lib*.so.*")
    return sorted({path.resolve() for path in found if re.fullmatch(LIBRARIES, path.name)})


def run_cuobjdump(bench, cuobjdump, path):
    files, timing = [path], frame.Timing()
    if path.suffix == ".whl":
        with zipfile.ZipFile(path) as wheel:
            names = [name for name in wheel.namelist() if re.search(r"\.(so[.\d]*|a|o)$", name)]
        timing = frame.measure([sys.executable, "-c", UNPACK, path, bench.work, *names])
        files = [bench.work / name for name in names]
    return timing + frame.measure(["sh", "-c", LIST, "sh", cuobjdump, *files])


def fits_heap(command, limit):
    """The data limit counts all private writable memory, but no mapped file."""
    limited = ["prlimit", "--core=0", f"--data={limit}", *command]
    return subprocess.run(limited, capture_output=True).returncode == 0


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="libraries or wheels")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with frame.Bench(options) as bench:
        cuobjdump = bench.tool("cuobjdump")
        for path in options.paths or toolkit_libraries(bench.tool("nvcc")):
            command = [bench.program, "inspect", path]
            images = reported_images(json.loads(frame.measure([*command, "--json"]).output))
            if not images and not options.paths:
                continue
            theirs = [run_cuobjdump(bench, cuobjdump, path) for _ in range(options.runs)]
            ours = frame.median(frame.measure(command) for _ in range(options.runs))
            bench.ratio(path.name, ours.wall, "cuobjdump", frame.median(theirs).wall, at_most=0.2)
            expected = listed_images(theirs[0].output)
            difference = (images - expected) + (expected - images)
            bench.check(
                f"{path.name}: the same {images.total()} images",
                difference == Counter(),
                f"differing: {dict(difference)}" if difference else "",
            )
            fits = fits_heap([*command, "--json"], HEAP_LIMIT)
            bench.check(f"{path.name}: under 100 MB of heap", fits)


if __name__ == "__main__":
    main()
