"""Looking at what `archway build` left in a project."""

import json
import re
import subprocess
from pathlib import Path

from support.files import read_journal

PLATFORM = Path("dist/linux-amd64")


def journal(root):
    """The events of the last build that did work."""
    return read_journal(Path(root, ".archway/journal.jsonl"))


def worked_on(root, outcome="ran"):
    """(kind, file name) of each top-level step of that build with this outcome, sorted."""
    events = journal(root).where(nested=False, outcome=outcome)
    return sorted((e.kind, Path(e.unit).name) for e in events if e.kind not in ("publish", "probe"))


def index(root):
    return json.loads(Path(root, PLATFORM, "variants.json").read_text())


def files_under(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if not p.is_dir())


def output_of(root, variant="cpu", program="app"):
    path = Path(root, PLATFORM, variant, program)
    return subprocess.run([path], check=True, capture_output=True, text=True).stdout


def dynamic_entries(path, tag):
    """The values of NEEDED, RPATH, RUNPATH or SONAME."""
    text = subprocess.run(
        ["readelf", "-d", path], check=True, capture_output=True, text=True
    ).stdout
    return re.findall(rf"\({tag}\).*\[(.*)\]", text)


def logging_wrapper(program, log):
    """A script that notes each start of `program` in the file `log`."""
    return f'#!/bin/sh\necho "$@" >> "{log}"\nexec "{program}" "$@"\n'
