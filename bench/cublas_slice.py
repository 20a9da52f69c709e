"""Real cuBLAS for the packaging benchmarks, whole or as a slice that packs like the whole."""

import re
import sys

import frame  # noqa: F401 (it puts tests/ on the path)
from support import tools

PIECE = 4 << 20


def add_options(parser):
    parser.add_argument(
        "--slice",
        type=int,
        default=128,
        metavar="MB",
        help="take this much, evenly from cuBLAS and cuBLASLt; 0 takes both whole (default: 128)",
    )
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)


def libraries(bench):
    """cuBLAS and cuBLASLt, by their sonames."""
    root = tools.toolkit_root(bench.tool("nvcc").resolve())
    found = {
        path.name: path
        for path in root.glob("**/libcublas*.so.*")
        if re.fullmatch(r"libcublas(Lt)?\.so\.\d+", path.name)
    }
    return [found[name] for name in sorted(found)] or sys.exit(f"{root} has no cuBLAS")


def write(paths, megabytes, destination):
    pieces = [(path, at) for path in paths for at in range(0, path.stat().st_size, PIECE)]
    count = min(len(pieces), max(1, (megabytes << 20) // PIECE))
    with open(destination, "wb") as out:
        for number in range(count):
            path, at = pieces[(2 * number + 1) * len(pieces) // (2 * count)]
            with open(path, "rb") as source:
                source.seek(at)
                out.write(source.read(PIECE))
    return destination
