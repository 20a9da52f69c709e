"""Whatever happens to a build, it gives the right output or a clear error, and the next is right.

FAULT_SEED=N takes other random choices. A failure names the last fault.
"""

import os
import random
import re
import shutil
import signal
import stat
import time
from collections import defaultdict
from pathlib import Path

import pytest

from support import REPOSITORY, tools
from support.faults import STATES, Interrupter, Subject, contents, damage
from support.projects import PLATFORM, files_under

HOUR = 3600


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.fixture
def chance(request):
    return random.Random(f"{request.node.name} {os.environ.get('FAULT_SEED', '')}")


@pytest.fixture(scope="module")
def shared(new_archway, tmp_path_factory):
    archway = new_archway(tmp_path_factory.mktemp("undisturbed"))
    source = REPOSITORY / "tests/support/interrupter.c"
    archway.plain("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", "shim.so", "-ldl")
    yield archway
    archway.close()


@pytest.fixture
def interrupter(archway, shared):
    return Interrupter(archway, shared.cwd / "shim.so")


@pytest.fixture(scope="module")
def right():
    return defaultdict(dict)


@pytest.fixture
def flavour():
    return "c"


@pytest.fixture
def subject(archway, shared, right, flavour, tool, tmp_path):
    if flavour == "cuda":
        for program in archway, shared:
            program.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(tool("nvcc-13.0"))
    if not right[flavour]:
        undisturbed = Subject(shared, shared.cwd / flavour, flavour, right[flavour])
        for state in range(len(STATES)):
            undisturbed.edit(state)
            undisturbed.build()
            undisturbed.record()
    (tmp_path / "temporary").mkdir()
    archway.env["TMPDIR"] = tmp_path / "temporary"
    return Subject(archway, tmp_path / "project", flavour, right[flavour])


def give_work(subject, chance):
    """Edits the project, perhaps takes more away, and names the kind of build that follows."""
    subject.edit_at_random(chance)
    kind = chance.choice(["edited", "uncached", "warm", "cold"])
    if kind in ("warm", "cold"):
        subject.forget()
    if kind in ("uncached", "cold"):
        shutil.rmtree(subject.archway.cache, ignore_errors=True)
    return kind


def stopped_builds(subject, interrupter, chance, count):
    """Yields that many builds, each stopped at some moment, and words for it."""
    while count:
        kind = give_work(subject, chance)
        build, when = interrupter.stop_somewhere(chance, kind, "build", cwd=subject.root)
        if build:
            count -= 1
            yield build, f"{when} of a build ({kind})"
        else:
            subject.check()


@pytest.mark.parametrize(
    ("flavour", "count"), [("c", 2), long("c", 170), long("cmake", 15), long("cuda", 15)]
)
def test_killed_builds(subject, interrupter, chance, count):
    for build, when in stopped_builds(subject, interrupter, chance, count):
        build.kill()
        build.wait()
        subject.check_nothing_is_half_written(when)
        if chance.random() < 0.5:
            subject.edit_at_random(chance)
        subject.check_next_build(f"a kill at {when}")
        assert not list(subject.root.rglob(".archway-*")), when
        subject.archway("cache", "verify")


@pytest.mark.parametrize("cached", [False, True])
def test_a_killed_launcher_leaves_no_object_without_its_depfile(
    archway, interrupter, tree, tmp_path, cached
):
    """Make would take that object for up to date, whatever became of its headers."""
    tree({"a.c": "int a;\n"})
    command = ["gcc", "-MMD", "-c", "a.c"]
    archway("gcc", "-MMD", "-c", "a.c", "-DOTHER")
    archway(*command)
    whole = {name: (tmp_path / name).read_bytes() for name in ("a.o", "a.d")}
    found = {}
    for at in range(1, 1000):
        for name in whole:
            (tmp_path / name).unlink(missing_ok=True)
        launcher = interrupter.start(*command, *[f"-DNEW={at}"] * (not cached), at=at)
        assert interrupter.has_stopped(launcher)
        launcher.kill()
        launcher.wait()
        found = {name: content for name, content in contents(tmp_path).items() if name in whole}
        if "a.o" in found:
            break
    assert found == whole


def test_what_a_killed_command_left_is_not_built_upon(archway, tree, tmp_path):
    script = """
        #!/bin/sh
        # Like Make, it trusts a file that is there.
        [ -e "$1/made" ] || { echo half > "$1/made"; . ./halfway; echo whole > "$1/made"; }
        cp "$1/made" "$2"
    """
    target = '{kind: command, run: [./make, "${work}", "${out}"], inputs: make, outputs: made}'
    tree({"make": script, "archway.yaml": f"targets:\n  made: {target}\n"})
    tree({"halfway": "kill -KILL $PPID; exit 1\n"})
    archway("build", status=-signal.SIGKILL)
    tree({"halfway": ""})
    archway("build")
    assert (tmp_path / PLATFORM / "cpu/made").read_text() == "whole\n"


def own_files(subject):
    """By kind. What a nested build tool keeps for itself is left out."""
    archway, kinds = subject.archway, defaultdict(list)
    for folder in archway.cache, archway.runtime, subject.root / ".archway":
        for name in files_under(folder):
            path = folder / name
            nested = re.search(r"/tool/(work|out|[^/]*(source|copy|tree)[^/]*)/", name)
            if path.is_file() and not path.is_symlink() and not nested:
                kinds[folder.name, re.sub(r"(/[0-9a-f]{2})?/?[0-9a-f]{8,}.*", "", name)] += [path]
    return kinds


@pytest.mark.parametrize(
    ("flavour", "count"), [("c", 0), long("c", 800), long("cmake", 100), long("cuda", 100)]
)
def test_damaged_files(subject, chance, count):
    """At least that many, and one of each kind."""
    archway, damaged = subject.archway, set()
    archway("run", "--", "gcc", "-c", "base.c", "-o", "../base.o", cwd=subject.root)
    subject.check_next_build()
    while count > 0 or own_files(subject).keys() - damaged:
        kinds = own_files(subject)
        fresh = [kind for kind in sorted(kinds) if kind not in damaged]
        chosen = fresh[:8] or chance.choices(sorted(kinds), k=4)
        stories = []
        for kind in chosen:
            path = chance.choice(kinds[kind])
            if path.exists():
                stories.append(damage(path, chance, kinds[kind]))
        damaged.update(chosen)
        count -= len(stories)
        story = "; ".join(stories)

        for reader in ["explain"], ["report"], ["cache", "stats"], ["build", "--dry-run"]:
            done = archway(*reader, cwd=subject.root, status=None)
            assert done.returncode == 0 or done.stderr.startswith("archway"), f"{story}\n{done}"
            assert done.returncode in (0, 1, 2), f"{story}\n{done}"
        if chance.random() < 0.5:
            subject.check_next_build(story)
        if chance.random() < 0.3:
            subject.forget()
        subject.edit_at_random(chance)
        subject.check_next_build(story)


def test_an_altered_record_does_not_reach_the_index(subject):
    subject.build()
    [record] = subject.root.glob(".archway/*/main/shipment")
    data = record.read_bytes()
    # It ends with the oldest driver, here none.
    record.write_bytes(data[:-5] + b"\3\0\0\0" + b"999\0")
    subject.check_next_build()


def test_a_command_whose_reads_were_lost_still_follows_them(archway, tree, tmp_path):
    script = (
        '[ "$1/a.o" -nt a.c ] && [ "$1/a.o" -nt a.h ] || $CC -c a.c -o "$1/a.o"; cp "$1/a.o" "$2"'
    )
    target = '{kind: command, run: [sh, make, "${work}", "${out}"], inputs: make, outputs: a.o}'
    tree({"make": script, "archway.yaml": f"targets:\n  a: {target}\n"})
    tree({"a.c": '#include "a.h"\n', "a.h": 'char text[] = "before";\n'})
    archway("build")
    [reads] = tmp_path.glob(".archway/*/cpu/targets/a/reads")
    reads.write_bytes(b"")
    tree({"make": script + "\n"})
    archway("build")
    tree({"a.h": 'char text[] = "after";\n'})
    archway("build")
    assert b"after" in (tmp_path / PLATFORM / "cpu/a.o").read_bytes()


def test_a_dry_run_does_not_believe_a_damaged_list_of_outputs(archway, subject):
    subject.build()
    [collected] = subject.root.glob(".archway/*/main/targets/tool/collected")
    collected.write_text(collected.read_text().removesuffix("/tool"))
    assert "tool.c" in archway("build", "--dry-run", cwd=subject.root).stdout


def test_a_damaged_index_is_named(subject):
    subject.build()
    index = subject.root / PLATFORM / "variants.json"
    (index.parent / "variants.idx").write_text("x")
    subject.check_next_build()
    index.write_text(index.read_text()[:40])
    assert "variants.json is damaged" in subject.build(status=1).stderr
    index.unlink()
    subject.check_next_build()


@pytest.mark.parametrize(
    ("flavour", "count"), [("c", 3), long("c", 60), long("cmake", 8), long("cuda", 8)]
)
def test_changes_under_a_running_build(subject, interrupter, chance, count):
    archway = subject.archway
    for number, (build, when) in enumerate(stopped_builds(subject, interrupter, chance, count)):
        change, upkeep = ["edit", "trim", "vanish", "edit and undo"][number % 4], None
        state = subject.state
        if change == "trim":
            upkeep = archway.start("cache", *chance.choice([["clear"], ["trim", "--size=20K"]]))
            interrupter.has_stopped(upkeep)
        elif change == "vanish":
            for folder in archway.cache, archway.runtime:
                shutil.rmtree(folder, ignore_errors=True)
        else:
            subject.edit_at_random(chance)
        build.send_signal(signal.SIGCONT)
        if change == "edit and undo":
            time.sleep(chance.random() / 10)
            subject.edit(state)
        messages = build.communicate(timeout=240)[1]
        story = f"{change} at {when}"
        assert build.returncode == 0 and (not upkeep or upkeep.wait() == 0), story + messages
        if "edit" not in change:
            subject.check(story)
        subject.check_next_build(story)
        subject.forget()
        subject.edit(state)
        subject.check_next_build(f"{story}, from the cache")


@pytest.mark.parametrize("rounds", [1, long(10)])
def test_eight_builds_on_one_cache_and_two_in_one_folder(archway, subject, chance, rounds):
    copies = [Subject(archway, archway.cwd / f"copy{n}", "c", subject.right) for n in range(7)]
    for _ in range(rounds):
        shutil.rmtree(archway.cache, ignore_errors=True)
        for copy in copies:
            copy.edit_at_random(chance)
        builds = [archway.start("build", cwd=copy.root) for copy in [copies[0], *copies]]
        for build in builds:
            messages = build.communicate(timeout=240)[1]
            assert build.returncode == 0, messages
        for copy in copies:
            copy.check()
        archway("cache", "verify")


class Disk:
    """A small tmpfs at `path`, which only commands that start with `prefix` see."""

    def __init__(self, archway, path):
        path.mkdir(exist_ok=True)
        script = 'mount -t tmpfs -o size=4M,mode=700 tmpfs "$0" && echo mounted && cat'
        holder = archway.start_plain("unshare", "-rm", "sh", "-c", script, path, stdin=-1)
        if not holder.stdout.readline():
            pytest.skip("this user can't make a mount namespace")
        self.archway, self.path = archway, path
        self.prefix = ["nsenter", f"-t{holder.pid}", "-U", "-m", "--preserve-credentials"]
        self.inside = Path(f"/proc/{holder.pid}/root{path}")

    def leave_free(self, pages):
        ballast = self.inside / "ballast"
        ballast.unlink(missing_ok=True)
        if pages is not None:
            ballast.write_bytes(bytes(4096 * max(0, os.statvfs(self.inside).f_bavail - pages)))

    def run(self, *arguments, status=0):
        return self.archway.plain(*self.prefix, self.archway.path, *arguments, status=status)


@pytest.mark.parametrize("rounds", [1, long(20)])
@pytest.mark.parametrize("full", ["ARCHWAY_CACHE", "ARCHWAY_RUNTIME_DIR", "TMPDIR", "project"])
def test_a_full_disk(archway, subject, chance, tmp_path, full, rounds):
    disk = Disk(archway, tmp_path / "disk")
    root = subject.root
    if full == "project":
        subject, root = Subject(archway, disk.inside / "p", "c", subject.right), disk.path / "p"
    else:
        archway.env[full] = disk.path
    most = {"project": 60, "ARCHWAY_CACHE": 20}.get(full, 2)
    for _ in range(rounds):
        if give_work(subject, chance) in ("uncached", "cold"):
            shutil.rmtree(disk.inside / "v1", ignore_errors=True)
        pages = chance.randrange(most)
        disk.leave_free(pages)
        done = disk.run("build", "-C", root, status=None if full in ("project", "TMPDIR") else 0)
        if done.returncode:
            assert done.returncode == 1 and "No space left" in done.stderr, done
            subject.check_nothing_is_half_written(f"{pages} pages")
        else:
            subject.check(f"{pages} pages")
        disk.leave_free(None)
        disk.run("build", "-C", root)
        subject.check(f"{pages} pages, then room")


def test_a_read_only_cache_gives_hits_and_fails_nothing(archway, subject, tmp_path):
    disk = Disk(archway, tmp_path / "disk")
    archway.env["ARCHWAY_CACHE"] = disk.path
    disk.run("build", "-C", subject.root)
    archway.plain(*disk.prefix, "mount", "-o", "remount,ro,bind", disk.path)
    subject.forget()
    assert disk.run("build", "--json", "-C", subject.root).json()["compiles"]["miss"] == 0
    subject.check()
    subject.edit(2)
    assert "can't write to the cache" in disk.run("build", "-C", subject.root).stderr
    subject.check()


@pytest.mark.parametrize("flavour", [long("c"), long("cmake"), long("cuda")])
def test_a_clock_that_jumps_between_builds(archway, subject, interrupter, chance):
    subject.build()
    for jump in -HOUR, 400 * 24 * HOUR:
        # What was written earlier now lies in the future, or long ago.
        for folder in archway.cache, archway.runtime, subject.root:
            for path in folder.rglob("*"):
                then = path.lstat().st_mtime_ns - jump * 10**9
                os.utime(path, ns=(then, then), follow_symlinks=False)
        subject.edit(0 if subject.state else 2)
        subject.check_next_build(f"a jump by {jump} s")
        subject.edit(0 if subject.state else 2)
        shifted = {"LD_PRELOAD": interrupter.library, "CLOCK_SHIFT": jump}
        subject.check_next_build(f"a clock {jump} s from the files'", env=shifted)


def test_a_build_tool_is_not_misled_by_a_clock_that_went_back(archway, tree, tmp_path):
    script = '[ "$1/copy" -nt text ] || cp text "$1/copy"; cp "$1/copy" "$2"'
    target = '{kind: command, run: [sh, make, "${work}", "${out}"], inputs: text, outputs: copy}'
    tree({"make": script, "text": "before", "archway.yaml": f"targets:\n  a: {target}\n"})
    archway("build")
    for path in (tmp_path / ".archway").rglob("*"):
        os.utime(path, (time.time() + HOUR,) * 2)
    tree({"text": "after"})
    archway("build")
    assert (tmp_path / PLATFORM / "cpu/copy").read_text() == "after"


def test_an_edit_is_seen_though_the_clock_went_back_during_the_compile(
    archway, interrupter, tree, tmp_path
):
    wrapper = f"""
        #!/bin/sh
        "{shutil.which("gcc")}" "$@" || exit
        case "$*" in *-###*) exit; esac
        case "$*" in *a.c*) [ -e jumped ] || {{ touch jumped; cp new.h a.h; }}; esac
    """
    tree({"bin/gcc": wrapper, "a.c": '#include "a.h"\n'})
    tree({"a.h": 'char text[] = "before";\n', "new.h": 'char text[] = "after";\n'})
    ahead = {"LD_PRELOAD": interrupter.library, "CLOCK_SHIFT": HOUR, "SHIFT_ENDS": "jumped"}
    archway("bin/gcc", "-c", "a.c", env=ahead)
    assert b"before" in (tmp_path / "a.o").read_bytes()
    archway("bin/gcc", "-c", "a.c")
    assert b"after" in (tmp_path / "a.o").read_bytes()


def test_clean_and_clear_delete_only_what_archway_made(archway, subject, tree, tmp_path):
    subject.build()
    mine = ["dist/notes", f"{PLATFORM}/main/notes", f"{PLATFORM}/main/.archway-notes"]
    tree(dict.fromkeys([*(f"project/{name}" for name in mine), "elsewhere/notes"], "mine"))
    (subject.root / PLATFORM / "main/.archway-1f-2e.tmp").write_text("of a killed build")
    (subject.root / ".archway/link").symlink_to(tmp_path / "elsewhere")
    archway("clean", cwd=subject.root)
    assert files_under(subject.root / "dist") == sorted(name[5:] for name in mine)

    (subject.root / ".archway").symlink_to(tmp_path / "elsewhere")
    subject.build()
    assert ".archway is a link" in archway("clean", cwd=subject.root).stderr
    (archway.cache / "v1/blobs/link").symlink_to(tmp_path / "elsewhere")
    archway("cache", "clear")
    assert (tmp_path / "elsewhere/notes").read_text() == "mine"


@pytest.mark.parametrize("command", [["build"], ["bin/gcc", "-c", "a.c"]])
def test_temporary_files_are_private(archway, tree, tmp_path, command):
    look = 'find "$OUTER/temporary" "$OUTER/session" -mindepth 1 -maxdepth 1 -printf "%m " >> modes'
    wrapper = f'#!/bin/sh\ncase "$*" in *a.c*) {look}; esac\nexec {shutil.which("gcc")} "$@"\n'
    manifest = "targets:\n  a: {kind: static, sources: a.c}\n"
    tree({"bin/gcc": wrapper, "a.c": "int a;\n", "archway.yaml": manifest})
    archway.env |= {"CC": tmp_path / "bin/gcc", "OUTER": tmp_path}
    folders = {"TMPDIR": tmp_path / "temporary", "XDG_RUNTIME_DIR": tmp_path / "session"}
    for folder in folders.values():
        folder.mkdir(mode=0o700)
    archway(*command, env=folders | {"ARCHWAY_RUNTIME_DIR": None}, umask=0)
    modes = [int(word, 8) for word in (tmp_path / "modes").read_text().split()]
    assert len(modes) >= 2 and not any(mode & (stat.S_IRWXG | stat.S_IRWXO) for mode in modes)
    assert os.listdir(folders["TMPDIR"]) == []
