"""What earlier releases wrote is still read, and what they printed is still printed.

The files in tests/formats/ are never edited: a change that fails here breaks users. A new version
of a format gets a new sample. RECORD_SAMPLES=1 writes those of JSON outputs that are missing.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support import REPOSITORY, write_tree
from support.files import read_journal
from support.program import program_path
from support.projects import PLATFORM, files_under
from support.tools import toolkit_root

SAMPLES = REPOSITORY / "tests/formats"
PAGE = (REPOSITORY / "docs/formats.md").read_text()
DRIVERS = program_path().parent / "drivers"
PROJECT = {
    "archway.yaml": """
        name: sample
        version: 1.0.0
        variants:
          cpu: {cpu: avx2}
          gpu: {cuda: 13, archs: 80+PTX}
        targets:
          app: {kind: program, sources: main.c, cuda: {sources: k.cu, link: cudart}}
    """,
    "main.c": "int main(void) { return VALUE; }\n",
    "k.cu": "__global__ void k(int *p) { *p = 1; }\n",
    "machines": "lab: gpu=A100 driver=580\n",
}
# sample: (its section of docs/formats.md, the command, whose output is JSON)
OUTPUTS = {
    "build": ("build", "build --set=defines=VALUE=1"),
    "explain": ("explain", "explain"),
    "report": ("report", "report"),
    "build-dry-run": ("build", "build --dry-run --set=defines=VALUE=2"),
    "build-error": ("build", "build absent"),
    "inspect": ("inspect", f"inspect {PLATFORM}/gpu/app"),
    "inspect-dist": ("inspect", "inspect dist"),
    "bundle": ("bundle", f"bundle {PLATFORM}/gpu/app -o bundled"),
    "package": ("package", "package --compression=none"),
    "select": ("select", "select --machine=gpu=80"),
    "select-machines": ("select", "select --machines=machines"),
    "merge": ("merge", "merge dist -o merged"),
    "run": ("run", "run -- gcc -DVALUE=3 -c main.c"),
    "cache-stats": ("cache", "cache stats"),
    "cache-verify": ("cache", "cache verify"),
    "toolchains": ("toolchains", "toolchains"),
}
FILES = {"variants.json": PLATFORM, "payloads.json": "dist/packages/payloads/linux-amd64"}
# Their keys are data.
MAPS = ("passed_through", "not_stored", "platforms")


def kind_of(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def shape(value, path=""):
    """{(a field's path, its type)}"""
    found = set() if value is None else {(path, kind_of(value))}
    if isinstance(value, dict):
        for key, inner in value.items():
            name = f"{path}.{'*' if path.endswith(MAPS) else key}"
            found |= {(name, "present")} | shape(inner, name)
    elif isinstance(value, list):
        found = found.union(*(shape(item, f"{path}[]") for item in value))
    return found


def abridged(value, root):
    """With no paths of this machine, and no more items than show the shape."""
    if isinstance(value, dict):
        return {key: abridged(inner, root) for key, inner in value.items()}
    if isinstance(value, list):
        kept = []
        for item in value:
            if not shape([item]) <= shape(kept):
                kept.append(abridged(item, root))
        return kept
    if isinstance(value, str):
        value = value.replace(str(root), "project")
        return re.sub(r"(?<![\w.])/[^\s:]*/", "/somewhere/", value)
    return value


@pytest.fixture(scope="module")
def made(new_archway, nvcc, tmp_path_factory):
    """made(name) is that JSON output or file of today's Archway."""
    root = write_tree(tmp_path_factory.mktemp("formats"), PROJECT)
    archway = new_archway(root)
    archway.env["ARCHWAY_TOOLCHAINS"] = toolkit_root(nvcc)

    def printed(name):
        command, *rest = OUTPUTS[name][1].split()
        done = archway(command, "--json", *rest, status=2 if "error" in name else 0)
        return json.loads(done.stdout)

    archway("build", "cpu", "--set=defines=VALUE=0")
    found = {name: printed(name) for name in OUTPUTS if name != "toolchains"}
    archway("package", "--format=payload", "--no-vendor")
    for name, folder in FILES.items():
        found[name] = json.loads((root / folder / name).read_text())
    yield lambda name: abridged(found.get(name) or printed(name), root)
    archway.close()


def section(title):
    [text] = re.findall(rf"^##+ `?{re.escape(title)}`?\n(.*?)(?=^#|\Z)", PAGE, re.M | re.S)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", text))))


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.long] * (n == "toolchains")) for n in [*OUTPUTS, *FILES]],
)
def test_json_keeps_its_fields_and_each_is_described(made, name):
    now = made(name)
    sample = SAMPLES / f"json/{name.removesuffix('.json')}-{now['version']}.json"
    if os.environ.get("RECORD_SAMPLES") and not sample.exists():
        sample.write_text(json.dumps(now) + "\n")
    before, found = shape(json.loads(sample.read_text())), shape(now)

    # What this machine lacks or has no cause to say is null, or an empty list.
    filled = {path for path, kind in found if kind != "present"}
    lost = {
        (path, kind)
        for path, kind in before - found
        if (path.rpartition(".")[0] if kind == "present" else path) in filled
    }
    assert not lost
    fields = {path.rpartition(".")[2] for path, kind in found if kind == "present"}
    assert not fields - {"*"} - section(OUTPUTS[name][0] if name in OUTPUTS else name)


def test_each_command_with_json_has_a_sample():
    sources = (REPOSITORY / "src/cli").glob("*.c")
    takes_json = {f.stem for f in sources if re.search(r"\.shared =[^,]*FLAG_JSON", f.read_text())}
    assert takes_json == {title for title, _ in OUTPUTS.values()}


def test_each_field_of_the_journal_is_described():
    fields = re.findall(
        r"^ +FIELD\((\w+),", (REPOSITORY / "src/journal/journal.c").read_text(), re.M
    )
    assert len(fields) > 30 and not set(fields) - section("The journal")


def test_journal_1(archway):
    journal = SAMPLES / "journal-1.jsonl"
    report = archway("report", "--json", journal).json()
    events = read_journal(journal)
    assert report["peak_memory"] >= max(event.peak_memory for event in events) > 0
    steps = [(step["kind"], step["unit"]) for step in report["critical_path"]["steps"]]
    assert steps[0] == ("compile", "main.c") and ("link", "app") in steps
    write_tree(archway.cwd, {".archway/journal.jsonl": journal.read_bytes()})
    assert "flag -DVALUE=0 changed to -DVALUE=1" in archway("explain").stdout


def test_cache_1(archway):
    shutil.copytree(SAMPLES / "cache", archway.cache)
    assert archway("cache", "stats", "--json").json()["compiles"]["miss"] == 1
    entries = list(archway.cache.glob("v1/*/??/*"))
    assert {entry.parts[-3] for entry in entries} == {"blobs", "digests", "results", "steps"}
    checked = archway("cache", "verify", "--json").json()
    assert (checked["files"], checked["removed_files"]) == (len(entries), 0)


def test_learned_costs_1(archway, tree):
    """The sample knows that hungry.c took over 300 MB."""
    shutil.copytree(SAMPLES / "cache/v1/costs", archway.cache / "v1/costs")
    tree({"hungry.c": "int a;\n"})
    events = archway("gcc", "-c", "hungry.c").events
    assert max(event.claimed_memory for event in events) > 300 << 20


def test_remote_entry_1(archway):
    [blob] = (SAMPLES / "cache/v1/blobs").glob("*/*")
    listed = archway.plain(DRIVERS / "read_entry", SAMPLES / "remote-entry-1").stdout
    assert listed == f"{blob.parent.name}{blob.name}\n"


@pytest.mark.parametrize(
    ("machine", "wanted"),
    [
        ("gpu=80 driver=12.4", "gpu"),
        ("gpu=90 driver=12.4", "gpu"),
        ("gpu=90 driver=12.2", "cpu"),
        ("gpu=75 cpu=x86-64-v3", "cpu_avx2"),
    ],
)
def test_variants_1(archway, machine, wanted):
    """By the stored flat index, and by the one that is made today from the stored variants.json."""
    archway("merge", SAMPLES / "variants-1", "-o", "merged")
    for dist in SAMPLES / "variants-1", "merged":
        chosen = archway("select", dist, f"--machine=platform=linux-amd64 {machine}")
        assert chosen.stdout == f"{wanted}\n"


def test_payloads_1(archway, tmp_path):
    command = [DRIVERS / "unpack_driver", "once", SAMPLES / "payloads-1", "gpu", "in=."]
    status, _, folder = archway.plain(*command).stdout.strip().split(" ", 2)
    assert status == "0" and files_under(folder) == ["gpu/app", "lib/libvendor.so.1"]
    assert Path(folder, "gpu/app").read_text() == "gpu\n"
