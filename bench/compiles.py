"""What the compile benchmarks share: the sources, and the tools that take turns on them."""

import shlex
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import frame
from support import device, read_journal

OWN_SOURCES = Path(__file__).parent / "sources"
PEERS = ["ccache", "sccache"]


def parser(description, archs, outside=True):
    options = frame.parser(description)
    add = options.add_argument
    add("--archs", default=archs, metavar="LIST", help=f"default: '{archs}'")
    add("--small", action="store_true", help="tiny kernels, to try the benchmark out")
    options.set_defaults(root=None, source=[], flags="-O3 -std=c++17", host_flags="-O2 -std=c++17")
    if outside:
        add = options.add_argument_group("other sources than bench/sources/").add_argument
        add("--root", type=Path, metavar="DIR", help="their tree; a copy is compiled and edited")
        add("--source", action="append", metavar="FILE", help="relative to DIR; may be repeated")
        add("--flags", default=options.get_default("flags"), help="for nvcc, run in the copy")
        add("--host-flags", default=options.get_default("host_flags"), help="for gcc and g++")
    return options


class Workload:
    """A private copy of the sources, and the command that compiles each."""

    def __init__(self, bench, own_sources):
        options = bench.options
        if options.root and not options.source:
            sys.exit("--root needs at least one --source")
        self.bench = bench
        self.sources = options.source or own_sources
        self.root = bench.work / "tree"
        skipped = shutil.ignore_patterns(".git", ".archway", bench.work.name)
        shutil.copytree(options.root or OWN_SOURCES, self.root, ignore=skipped)
        self.archs = options.archs.replace(",", " ").split()
        self._nvcc = [bench.tool("nvcc"), *shlex.split(options.flags)]
        self._nvcc += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in self.archs]
        self._nvcc += ["-DSMALL=1"] if options.small else []
        bench.tool("cuobjdump")
        settle()

    def command(self, source):
        if source.endswith(".cu"):
            return self._nvcc
        compiler = "gcc" if source.endswith(".c") else "g++"
        return [compiler, *shlex.split(self.bench.options.host_flags)]

    def replace(self, name, old, new):
        path = self.root / name
        text = path.read_text()
        assert text.count(old) == 1, f"{name} should hold '{old}' once"
        path.write_text(text.replace(old, new))
        settle()

    def check_outputs(self, ours, plain):
        """Device code must be plain nvcc's; gcc's objects must be identical."""
        wrong = [s for s in self.sources if content(ours, s) != content(plain, s)]
        self.bench.check(f"{ours.name} gives the plain compiler's code", not wrong, " ".join(wrong))


def content(contender, source):
    if not source.endswith(".cu"):
        return contender.output(source).read_bytes()
    code = device.device_code(contender.output(source))
    assert code, f"{source} gave no device code"
    return code


def settle():
    """Caches distrust a file that was written just before the compile."""
    time.sleep(1.1)


class Contender:
    """One way to compile the workload, with an empty cache of its own.

    `launcher` is "archway", a peer, or None for the plain compiler.
    """

    def __init__(self, workload, launcher, name=None, cores=None, flags=(), **variables):
        bench = workload.bench
        self.name = name or launcher or "nvcc"
        self.workload, self.cores, self.flags = workload, cores, flags
        self.folder = bench.work / "".join(c if c.isalnum() else "-" for c in self.name)
        self.folder.mkdir()
        self.env = bench.environment(self.folder.name, **variables)
        self.prefix, self.server = [], None
        if launcher == "archway":
            self.prefix = [bench.program]
            if bench.options.small:  # fingerprints don't pay for tiny kernels, and are skipped
                self.env["ARCHWAY_FINGERPRINT"] = "always"
        elif launcher:
            self.prefix = [bench.tool(launcher)]
        if launcher == "sccache":
            self.server = frame.SccacheServer(*self.prefix, self.folder / "cache", self.env, cores)
            bench.callback(self.server.close)
            self.env = self.server.env

    def output(self, source):
        return self.folder / f"{self.workload.sources.index(source)}.o"

    def compile(self, sources=None, journal=False):
        """Compiles files side by side, as a build would. With `journal`, sets `events`."""
        sources = sources or self.workload.sources
        log = self.folder / "journal"
        log.write_text("")
        env = {**self.env, "ARCHWAY_JOURNAL": str(log)} if journal else self.env
        server_before = self.server.cpu_seconds() if self.server else 0
        if len(sources) == 1:
            total = self._compile_one(sources[0], env)
        else:
            started = time.perf_counter()
            with ThreadPoolExecutor(self.cores or frame.core_count()) as pool:
                total = sum(pool.map(lambda s: self._compile_one(s, env), sources), frame.Timing())
            total.wall = time.perf_counter() - started
        if self.server:
            total.cpu += self.server.cpu_seconds() - server_before
        self.events = read_journal(log)
        return total

    def _compile_one(self, source, env):
        output = self.output(source)
        output.unlink(missing_ok=True)
        command = [*self.prefix, *self.workload.command(source), *self.flags]
        return frame.measure(
            [*command, "-c", source, "-o", output], self.workload.root, env, self.cores
        )

    def optimised_units(self):
        """The files for which the last journalled compile ran cicc in full."""
        ran = self.events.where(kind="cicc", outcome="ran", executed=True)
        return sorted({Path(event.unit).name for event in ran})


def fill_caches(contenders):
    """Nothing is timed here, so they run at once where there are cores for it."""
    frame.say(f"filling the caches of {', '.join(contender.name for contender in contenders)}")
    with ThreadPoolExecutor(max(1, frame.core_count() // 4)) as pool:
        list(pool.map(Contender.compile, contenders))
