"""What the wheel benchmarks share: building with pip, and looking inside the result."""

import hashlib
import json
import re
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import frame

BUILD_ID = re.compile(rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0.{20}", re.DOTALL)  # the ELF note


def add_options(parser, package):
    add = parser.add_argument
    add("--package", default=package, metavar="NAME", help=f"for pip (default: {package})")
    add("--offline", type=Path, metavar="DIR", help="take sdists and wheels from this folder only")
    add("--python", default=sys.executable, metavar="PATH", help="the Python whose pip builds")


def pip(options, action, *arguments):
    """A pip command that leaves out dependencies and its own cache of built wheels."""
    index = ["--no-index", "--find-links", options.offline.resolve()] if options.offline else []
    return [options.python, "-m", "pip", action, "--no-deps", "--no-cache-dir", *index, *arguments]


def from_source(package):
    return ["--no-binary", package.split("==")[0], package]


@dataclass
class Build:
    timing: frame.Timing
    folder: Path  # the wheel, unpacked
    hits: int = 0
    compiles: int = 0

    @property
    def hit_share(self):
        return self.hits / self.compiles if self.compiles else 0.0

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return sorted(str(path.relative_to(self.folder)) for path in paths)

    def libraries(self):
        """{name: digest}, without the build id.

        The linker hashes a run path to pip's random folder into it, which CMake erases afterwards.
        """
        names = (name for name in self.files() if name.endswith(".so"))
        contents = ((name, (self.folder / name).read_bytes()) for name in names)
        return {n: hashlib.sha256(BUILD_ID.sub(b"", data, 1)).digest() for n, data in contents}

    def exports(self):
        listing = ["nm", "--dynamic", "--defined-only", "--format=just-symbols"]
        return {
            name: set(frame.measure([*listing, self.folder / name]).output.split())
            for name in self.libraries()
        }


def build(bench, name, command, env):
    """Runs a `pip wheel` command, in an empty folder."""
    folder = bench.work / name
    folder.mkdir()
    frame.say(f"building {name}")
    timing = frame.measure([*command, "--wheel-dir", folder / "wheel"], folder, env)
    (folder / "log.txt").write_text(timing.output)
    (wheel,) = (folder / "wheel").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "files")
    frame.say(f"{name}: wall {timing.wall:.1f} s, CPU {timing.cpu:.1f} s")
    return Build(timing, folder / "files")


def build_under_archway(bench, name, command, env):
    """Only whole objects count as hits, and a compile that was passed through counts against."""
    path = bench.work / f"{name}.json"
    result = build(bench, name, [bench.program, "run", "--summary", path, "--", *command], env)
    summary = json.loads(path.read_text())
    passed = {reason: n for reason, n in summary["passed_through"].items() if "link" not in reason}
    result.hits = summary["levels"]["object"]
    result.compiles = summary["compiles"] + sum(passed.values())
    lines = result.timing.output.splitlines()
    frame.say("\n".join(line for line in lines if line.startswith("archway: ")))
    return result


def check_second_build(bench, first, second):
    counted = f"{second.hits} of {second.compiles}"
    bench.check(
        "at least 99% of the second build's compiles hit", second.hit_share >= 0.99, counted
    )
    bench.check("both wheels hold the same files", first.files() == second.files())
    ours, again = first.libraries(), second.libraries()
    differing = ", ".join(name for name in ours if ours[name] != again.get(name))
    bench.check("their libraries are the same but for build ids", ours and not differing, differing)
