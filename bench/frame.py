"""What the benchmarks share: options, timing, peers and the table of results.

    parser = frame.parser(__doc__)
    with frame.Bench(parser.parse_args()) as bench:
        ours = frame.measure([bench.program, "gcc", "-c", "a.c"], bench.work, bench.environment())
        plain = frame.measure(["gcc", "-c", "a.c"], bench.work, bench.environment())
        bench.ratio("cold, wall", ours.wall, "gcc", plain.wall, at_most=1.1)

Leaving the block prints the table. The exit code is 1 if a check of the outputs failed, and
under --strict also if a target was missed.
"""

import argparse
import contextlib
import json
import os
import platform
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support import tools  # noqa: E402
from support.program import clean_environment, program_path  # noqa: E402

JSON_VERSION = 1


@dataclass
class Timing:
    wall: float = 0.0
    cpu: float = 0.0  # user and system, with every descendant that was waited for
    peak_memory: int = 0  # resident bytes of the largest process
    output: str = ""  # standard output and error

    def __add__(self, other):
        peak = max(self.peak_memory, other.peak_memory)
        return Timing(
            self.wall + other.wall, self.cpu + other.cpu, peak, self.output + other.output
        )


def measure(command, cwd=None, env=None, cores=None):
    """Runs a command, which must succeed, on the first `cores` of ours or on all."""
    command = pinned([str(word) for word in command], cores)
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if process.returncode != 0:
        sys.exit(f"exit {process.returncode} from {shlex.join(command)}\n{output}")
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output)


def median(timings):
    timings = list(timings)
    return Timing(
        statistics.median(timing.wall for timing in timings),
        statistics.median(timing.cpu for timing in timings),
        max(timing.peak_memory for timing in timings),
    )


def pinned(command, cores):
    if not cores:
        return command
    chosen = sorted(os.sched_getaffinity(0), key=_sibling_rank)[:cores]
    return ["taskset", "-c", ",".join(map(str, chosen)), *command]


def _sibling_rank(cpu):
    """Puts the first thread of every core before any second one."""
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    first = int(re.match(r"\d+", siblings.read_text())[0]) if siblings.exists() else cpu
    return first != cpu, cpu


def core_count():
    return len(os.sched_getaffinity(0))


def hardware():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else platform.machine()}, {core_count()} cores, {memory:.0f} GiB"


class SccacheServer:
    """A private sccache server. Its compiles aren't children of the client, so ask it for CPU."""

    def __init__(self, program, folder, env, cores=None):
        self._sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        socket = Path(self._sockets.name, "sccache")
        self.program = program
        self.env = {
            **env,
            "SCCACHE_DIR": str(folder),
            "SCCACHE_CONF": os.devnull,
            "SCCACHE_SERVER_UDS": str(socket),
            "SCCACHE_IDLE_TIMEOUT": "0",
        }
        self._process = subprocess.Popen(
            pinned([str(program)], cores),
            env={**self.env, "SCCACHE_START_SERVER": "1", "SCCACHE_NO_DAEMON": "1"},
            stdout=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 30
        while not socket.exists():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.close()
                sys.exit("the sccache server didn't start")
            time.sleep(0.02)

    def cpu_seconds(self):
        """Used so far by the server and the compilers it has waited for."""
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._sockets.cleanup()


def parser(description):
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = options.add_argument
    add(
        "--archway",
        type=Path,
        default=program_path(),
        metavar="PATH",
        help="default: build/archway",
    )
    add("--tool", action="append", default=[], metavar="NAME=PATH", help="where a peer or nvcc is")
    add("--work", type=Path, metavar="DIR", help="make the work folder here, and keep it")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--strict", action="store_true", help="exit 1 if a target is missed")
    return options


class Bench(contextlib.ExitStack):
    """One run of a benchmark. As an ExitStack, it also takes things to close at the end."""

    def __init__(self, options):
        super().__init__()
        self.options = options
        tools.CHOSEN.update(choice.partition("=")[::2] for choice in options.tool)
        self.program = options.archway.absolute()
        if not self.program.is_file():
            sys.exit(f"{self.program} isn't built: run scripts/test build, or pass --archway")
        if options.work:
            options.work.mkdir(parents=True, exist_ok=True)
        self.work = Path(tempfile.mkdtemp(prefix="archway-bench-", dir=options.work)).resolve()
        if not options.work:
            self.callback(shutil.rmtree, self.work, ignore_errors=True)
        self.rows, self.checks, self.versions = [], [], {}

    def tool(self, name, required=True):
        """From --tool, the tools folder or PATH. "nvcc" is the one on PATH, or else 13.0."""
        path = tools.find(name) or (name == "nvcc" and tools.find("nvcc-13.0"))
        if not path:
            if required:
                sys.exit(f"{name} is missing: pass --tool {name}=PATH, or run scripts/test setup")
            return None
        version = re.search(r"\d+\.\d+(\.\d+)?", measure([path, "--version"]).output)
        self.versions[name] = version[0] if version else "unknown"
        return Path(path).absolute()

    def environment(self, name="default", **changes):
        """An environment with caches of its own. The same name gives the same caches."""
        home = self.work / f"home-{name}"
        runtime = self.work / "runtime"
        runtime.mkdir(mode=0o700, exist_ok=True)
        return {
            **clean_environment(),
            "ARCHWAY_CACHE": str(home / "archway"),
            "ARCHWAY_RUNTIME_DIR": str(runtime),
            "CCACHE_DIR": str(home / "ccache"),
            "XDG_CONFIG_HOME": str(home / "config"),
            **{key: str(value) for key, value in changes.items()},
        }

    def ratio(self, figure, ours, peer, theirs, at_most=None, unit="s"):
        """Records Archway's figure beside a peer's from the same run."""
        ratio = ours / theirs if theirs else None
        met = None if at_most is None else ratio is not None and ratio <= at_most
        self.rows.append(
            dict(figure=figure, archway=ours, peer=peer, peer_value=theirs, unit=unit)
            | dict(ratio=ratio, at_most=at_most, met=met)
        )
        say(f"{figure}: {_amount(ours, unit)}, {peer} {_amount(theirs, unit)}")

    def check(self, claim, passed, detail=""):
        """Records whether the outputs were right. A fast wrong answer fails the benchmark."""
        self.checks.append(dict(claim=claim, passed=bool(passed), detail=detail))

    def __exit__(self, kind, *details):
        super().__exit__(kind, *details)
        if kind is None:
            self._report()
            missed = self.options.strict and any(row["met"] is False for row in self.rows)
            if missed or not all(check["passed"] for check in self.checks):
                sys.exit(1)

    def _report(self):
        versions = "".join(f"; {name} {version}" for name, version in self.versions.items())
        print(f"{hardware()}{versions}\n")
        if self.rows:
            print(table(["Figure", "Archway", "Peer", "Ratio", "Target"], map(_cells, self.rows)))
        for check in self.checks:
            detail = f" ({check['detail']})" if check["detail"] else ""
            print(f"{'ok' if check['passed'] else 'FAILED'}: {check['claim']}{detail}")
        if self.options.json:
            record = dict(version=JSON_VERSION, command=sys.argv, hardware=hardware())
            record |= dict(tools=self.versions, figures=self.rows, checks=self.checks)
            self.options.json.write_text(json.dumps(record, indent=2) + "\n")


def say(text):
    print(text, file=sys.stderr, flush=True)


def table(heading, rows):
    rows = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def _cells(row):
    verdict = "met" if row["met"] else "MISSED"
    return [
        row["figure"],
        _amount(row["archway"], row["unit"]),
        f"{row['peer']} {_amount(row['peer_value'], row['unit'])}",
        "-" if row["ratio"] is None else f"{row['ratio']:.2f}x",
        "" if row["at_most"] is None else f"at most {row['at_most']:.2f}x: {verdict}",
    ]


def _amount(value, unit):
    if unit == "s":
        return f"{value * 1000:.2f} ms" if value < 0.1 else f"{value:.2f} s"
    return f"{value:.4g} {unit}".strip()
