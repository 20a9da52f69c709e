#!/usr/bin/env python3
"""One HIP file for Ollama's 14 targets, on two cores, beside the plain compiler.

It is compiled cold, again, with one more target, and under --edits after edits to host code.
"""

import shutil
import sys
from pathlib import Path

import frame
from support import hip, read_journal

SOURCES = Path(__file__).parent / "sources"
# Both sides get this id, so that their objects can be compared byte for byte.
CUID = "-cuid=bench"


class Compiles:
    def __init__(self, bench, compiler, options):
        self.bench, self.cores = bench, options.cores
        self.command = [*compiler, "-O3", f"-DHEAD={options.head}", CUID, "-c", "attention.hip"]
        self.journal = bench.work / "journal.jsonl"
        for name in ("attention.hip", "launch.h"):
            shutil.copy(SOURCES / name, bench.work)

    def run(self, launcher, targets, output):
        self.journal.write_text("")
        command = [*launcher, *self.command, *hip.offload(*targets), "-o", output]
        environment = self.bench.environment(ARCHWAY_JOURNAL=self.journal)
        return frame.measure(command, self.bench.work, environment, self.cores)

    def plain(self, targets):
        return self.run([], targets, "plain.o")

    def ours(self, targets):
        return self.run([self.bench.program], targets, "ours.o")

    def compiled(self):
        events = read_journal(self.journal).where(kind="device-compile", executed=True)
        return sorted(event.arch for event in events)

    def read(self, name):
        return (self.bench.work / name).read_bytes()

    def edit_host_code(self, number):
        text = (SOURCES / "launch.h").read_text()
        edited = text.replace("// host edit", f'puts("launch {number}");')
        (self.bench.work / "launch.h").write_text(edited)


def find_compiler(bench, options):
    if options.hipcc:
        return [bench.tool("hipcc")]
    if not hip.bitcode_folder():
        sys.exit("the device libraries are missing: run scripts/test setup, or pass --hipcc")
    return hip.clang_command(bench.tool("clang++-19"), hip.bitcode_folder())


def measure_edits(bench, compiles, targets, plain):
    for number, name in enumerate(["first", "second"]):
        compiles.edit_host_code(number)
        edited = compiles.ours(targets)
        bench.ratio(f"{name} host edit, CPU", edited.cpu, "plain", plain.cpu)
    compiles.plain(targets)
    bench.check("the same object after edits", compiles.read("ours.o") == compiles.read("plain.o"))


def main():
    parser = frame.parser(__doc__)
    parser.add_argument("--targets", default=" ".join(hip.OLLAMA_TARGETS), help="default: Ollama's")
    parser.add_argument("--added", default="gfx1031", help="the one more target")
    parser.add_argument("--head", type=int, default=32, help="the kernels' size; default: 32")
    parser.add_argument("--cores", type=int, default=2, help="default: 2")
    parser.add_argument("--hipcc", action="store_true", help="use hipcc in place of clang 19")
    parser.add_argument("--edits", action="store_true", help="also measure the fingerprint")
    options = parser.parse_args()
    targets = options.targets.split()
    with frame.Bench(options) as bench:
        compiles = Compiles(bench, find_compiler(bench, options), options)
        plain, cold = compiles.plain(targets), compiles.ours(targets)
        bench.ratio("cold, wall", cold.wall, "plain", plain.wall, at_most=0.6)
        bench.ratio("cold, CPU", cold.cpu, "plain", plain.cpu, at_most=1.2)
        expected = hip.code_objects(bench.work / "plain.o")
        bench.check("code for every target", sorted(expected) == sorted(targets))
        bench.check("the same object", compiles.read("ours.o") == compiles.read("plain.o"))
        bench.ratio("hit, wall", compiles.ours(targets).wall, "plain", plain.wall)

        more = compiles.ours([*targets, options.added])
        bench.ratio("one more target, CPU", more.cpu, "plain", plain.cpu)
        compiled = compiles.compiled()
        bench.check("only that one is compiled", compiled == [options.added], " ".join(compiled))
        found = hip.code_objects(bench.work / "ours.o")
        bench.check("the others' code is unchanged", all(found[t] == expected[t] for t in targets))
        if options.edits:
            measure_edits(bench, compiles, targets, plain)


if __name__ == "__main__":
    main()
