"""Running Archway, and the tools it is compared with, in a private environment."""

import contextlib
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.files import REPOSITORY, Events, read_journal

TIMEOUT_SECONDS = 240
FOREIGN_PREFIXES = ("ARCHWAY_", "NVCC_", "CCACHE_", "SCCACHE_")
FOREIGN_NAMES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS")
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|:\d+:\d+: runtime error: ")


def program_path():
    return Path(os.environ.get("ARCHWAY_PROGRAM") or REPOSITORY / "build/archway").absolute()


def clean_environment():
    """This process's environment, less all that would steer a compiler or a cache."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(FOREIGN_PREFIXES) and name not in FOREIGN_NAMES
    }


@dataclass
class Result:
    command: list
    returncode: int
    stdout: str
    stderr: str
    events: Events  # what this command appended to ARCHWAY_JOURNAL

    def json(self):
        return json.loads(self.stdout)

    def __str__(self):
        return f"$ {shlex.join(self.command)}\nexit {self.returncode}\n{self.stdout}{self.stderr}"


class Archway:
    """The program under test, with its own cache, ledger and settings under `home`.

    archway("build", "-j2")                 must exit 0
    archway("build", status=2)              must exit 2; status=None takes any
    archway(nvcc, "-c", "k.cu").events      the journal of one compile
    archway.plain("make", cwd=folder)       another program, in the same environment
    archway.start("build")                  a Popen that is killed when the test ends
    archway.env["ARCHWAY_JOBS"] = "1"       for later calls; env={...} for one, None unsets
    """

    def __init__(self, home, cwd, program=None):
        self.path = Path(program or program_path())
        self.home, self.cwd = Path(home), Path(cwd)
        self.cache = self.home / "cache"
        self.runtime = self.home / "runtime"
        self.config = self.home / "config"
        self.runtime.mkdir(mode=0o700, parents=True)
        self.config.mkdir()
        # Reports go to files, so that those of a launcher deep inside a build are seen too.
        log = f"log_path={self.home / 'sanitizer'}:exitcode=99"
        self.env = {
            **clean_environment(),
            "ARCHWAY_CACHE": str(self.cache),
            "ARCHWAY_RUNTIME_DIR": str(self.runtime),
            "XDG_CONFIG_HOME": str(self.config),
            "ASAN_OPTIONS": f"{log}:verify_asan_link_order=0",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
        }
        self._started = []
        self._reports = []
        self._serials = itertools.count()

    def __call__(self, *arguments, **options):
        return self.plain(self.path, *arguments, **options)

    def plain(self, *command, status=0, env=None, input=None, timeout=TIMEOUT_SECONDS, **options):
        """Runs any command to its end. Each call gets a new ARCHWAY_JOURNAL unless it has one."""
        env = dict(env or {})
        if "ARCHWAY_JOURNAL" not in env and "ARCHWAY_JOURNAL" not in self.env:
            journal = self.home / f"journal-{next(self._serials)}.jsonl"
            journal.touch()
            env["ARCHWAY_JOURNAL"] = journal
        journal = self.environment(env).get("ARCHWAY_JOURNAL")
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start_plain(*command, env=env, **options)
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            _kill(process)
            raise AssertionError(f"no end after {timeout} s: {shlex.join(process.args)}") from None
        events = (
            read_journal(Path(options.get("cwd") or self.cwd, journal)) if journal else Events()
        )
        result = Result(process.args, process.returncode, stdout or "", stderr or "", events)
        if SANITIZER_REPORT.search(result.stderr + result.stdout):
            self._reports.append(str(result))
        self.check_sanitizers()
        assert status in (None, result.returncode), f"expected exit {status}\n{result}"
        return result

    def start(self, *arguments, **options):
        return self.start_plain(self.path, *arguments, **options)

    def start_plain(self, *command, env=None, cwd=None, **options):
        """Starts a command in a session of its own. `options` go to Popen."""
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "errors": "replace",
            "start_new_session": True,
        }
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.cwd / (cwd or "."),
            env=self.environment(env),
            **{**defaults, **options},
        )
        self._started.append(process)
        return process

    def environment(self, changes=None):
        merged = {**self.env, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def check_sanitizers(self):
        reports = self._reports + [log.read_text() for log in self.home.glob("sanitizer.*")]
        assert not reports, "a sanitizer reported:\n" + "\n".join(reports)

    def close(self):
        for process in self._started:
            _kill(process)
        self.check_sanitizers()


def _kill(process):
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    for stream in (process.stdin, process.stdout, process.stderr):
        if stream:
            stream.close()
