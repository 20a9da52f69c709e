"""Running commands with a log, and recording checks that may fail without stopping the rest."""

from __future__ import annotations

import contextlib
import math
import os
import shlex
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

REPOSITORY = Path(__file__).resolve().parents[2]
SOURCES = REPOSITORY / "tests/gpu_sources"
LAUNCH_SECONDS = 90


@dataclass(frozen=True)
class Done:
    returncode: int
    stdout: str
    stderr: str
    seconds: float


class Failure(Exception):
    """The first line goes in the table."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


@dataclass
class Row:
    name: str
    passed: bool = False
    seen: list[str] = field(default_factory=list)


class Session:
    def __init__(self, program: Path, work: Path, log: TextIO, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds
        self.program, self.work = program, work
        self._log, self._lock = log, threading.Lock()
        steering = ("ARCHWAY_", "NVCC_", "CUDA_FORCE_", "CUDA_DISABLE_", "CUDA_MODULE_")
        self.env = {
            name: value
            for name, value in os.environ.items()
            if name == "ARCHWAY_TOOLCHAINS" or not name.startswith(steering)
        }
        # The user's cache and settings stay out, and so does what the driver compiled earlier.
        self.env |= {
            "ARCHWAY_CACHE": str(work / "cache"),
            "ARCHWAY_RUNTIME_DIR": str(work / "runtime"),
            "XDG_CONFIG_HOME": str(work / "config"),
            "CUDA_CACHE_DISABLE": "1",
        }

    def log(self, text: str) -> None:
        with self._lock:
            print(text, file=self._log, flush=True)

    def run(
        self,
        *command: str | Path,
        env: dict[str, str] | None = None,
        check: bool = True,
        seconds: float = math.inf,
    ) -> Done:
        words = [str(word) for word in command]
        shown = shlex.join([*(f"{name}={value}" for name, value in (env or {}).items()), *words])
        started = time.monotonic()
        seconds = min(seconds, self.deadline - started)
        expect(seconds > 0, "the time is up; see --minutes")
        try:
            done = subprocess.run(
                words,
                cwd=self.work,
                env=self.env | (env or {}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=seconds,
            )
        except subprocess.TimeoutExpired as late:
            raise Failure(f"no end after {seconds:.0f} s\n{shown}\n{late.stderr!r}") from None
        took = time.monotonic() - started
        record = f"$ {shown}\n{done.stdout}{done.stderr}[exit {done.returncode}, {took:.1f} s]\n"
        self.log(record)
        if check and done.returncode:
            raise Failure(f"{Path(words[0]).name} exited with {done.returncode}\n{record}")
        return Done(done.returncode, done.stdout, done.stderr, took)

    def archway(
        self, *arguments: str | Path, env: dict[str, str] | None = None, check: bool = True
    ) -> Done:
        return self.run(self.program, *arguments, env=env, check=check)

    @contextlib.contextmanager
    def check(self, rows: list[Row], name: str) -> Iterator[list[str]]:
        """Adds a row, which passes unless the block raises. The block adds what it saw."""
        row = Row(name)
        rows.append(row)
        try:
            yield row.seen
            row.passed = True
            self.log(f"PASSED {name}: {'; '.join(row.seen)}\n")
            print(f"passed {name}", file=sys.stderr, flush=True)
        except Exception as failure:
            account = str(failure) if isinstance(failure, Failure) else traceback.format_exc()
            row.seen.append((str(failure) or repr(failure)).splitlines()[0])
            self.log(f"FAILED {name}: {account}\n")
            print(f"FAILED {name}: {account[-1500:]}", file=sys.stderr, flush=True)
