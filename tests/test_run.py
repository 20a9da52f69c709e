"""`archway run` around any command: the process, the preload library and the summary."""

import json
import os
import pty
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support import read_journal
from support.runs import run, served

LIBRARY = "libarchway-preload.so"
COMPILE = ["gcc", "-c", "a.c"]
SHELL_COMPILE = ["sh", "-c", "gcc -c a.c && true"]


@pytest.fixture(autouse=True)
def source(tree):
    tree({"a.c": "int main(void) { return 0; }\n"})


def test_streams_and_exit_code_are_the_commands(archway):
    result = archway("run", "--", "sh", "-c", "cat; echo said >&2; exit 7", input="in", status=7)
    assert result.stdout == "in"
    assert result.stderr == "said\narchway: saw no compiles\n"


def test_flags_end_at_the_command(archway):
    assert archway("run", "echo", "--json", "-j", "a b").stdout == "--json -j a b\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "no command"),
        (["--", "no-such-program"], 127, "no-such-program"),
        (["--", "./a.c"], 126, "a.c"),
        (["--base-dir", "/", "--", "true"], 2, "--base-dir: expected folders other than /"),
        (["--base-dir", "a:b", "--", "true"], 2, "no colon"),
        (["--base-dir", ".", "--no-base-dir", "--", "true"], 2, "contradict"),
        (["--summary", "a.c/summary", "--", "true"], 1, "a.c"),
    ],
)
def test_bad_input(archway, arguments, status, message):
    assert message in archway("run", *arguments, status=status).stderr


def test_dies_of_the_commands_signal(archway):
    result = archway("run", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "saw no compiles" in result.stderr


WAIT_FOR_SIGNALS = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
print("ready", os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp(), flush=True)
print("got", signal.sigwait([signal.SIGINT, signal.SIGTERM]), flush=True)
sys.exit(9)
"""


def test_a_signal_to_archway_reaches_the_command(archway):
    process = archway.start("run", "--", sys.executable, "-c", WAIT_FOR_SIGNALS)
    process.stdout.readline()
    process.terminate()
    assert process.communicate()[0] == f"got {signal.SIGTERM.value}\n"
    assert process.returncode == 9


def test_killing_archway_ends_the_command(archway):
    process = archway.start("run", "--", sys.executable, "-c", WAIT_FOR_SIGNALS)
    process.stdout.readline()
    process.kill()
    assert process.stdout.readline() == f"got {signal.SIGTERM.value}\n"


def test_the_command_has_the_terminal(archway):
    ours, theirs = pty.openpty()
    command = [archway.path, "run", "--", sys.executable, "-c", WAIT_FOR_SIGNALS]
    take_terminal = "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
    take_terminal += "os.execv(sys.argv[1], sys.argv[1:])"
    process = archway.start_plain(sys.executable, "-c", take_terminal, *command, stdin=theirs)
    assert process.stdout.readline() == "ready True\n"
    os.write(ours, b"\x03")
    stdout, stderr = process.communicate()
    os.close(ours)
    os.close(theirs)
    assert (stdout, process.returncode) == (f"got {signal.SIGINT.value}\n", 9)
    assert "saw no compiles" in stderr


def test_the_command_may_be_a_compiler(archway):
    assert served(run(archway, *COMPILE)) == {"miss": 1}
    assert served(run(archway, shutil.which("gcc"), *COMPILE[1:])) == {"object": 1}


def test_clang_is_reached(archway, clang):
    assert served(run(archway, "sh", "-c", '"$0" -c a.c', clang)) == {"miss": 1}


def test_queries_and_standard_input_reach_the_compiler(archway):
    assert run(archway, "gcc", "--version").stdout == archway.plain("gcc", "--version").stdout
    assert run(archway, "gcc", "-E", "-P", "-DA=1", "-", input="A\n").stdout.strip() == "1"


@pytest.mark.parametrize("own_preload", [None, "libm.so.6", "libm.so.6 libdl.so.2"])
def test_shares_entries_with_the_bare_launcher(archway, tmp_path, own_preload):
    env = {"LD_PRELOAD": own_preload, "ARCHWAY_BASE_DIR": tmp_path}
    assert archway(*COMPILE, env=env).events.levels() == ["miss"]
    assert served(run(archway, *SHELL_COMPILE, env=env)) == {"object": 1}
    assert served(run(archway, archway.path, *COMPILE, env=env)) == {"object": 1}


def test_a_wrapper_script_is_keyed_on_what_it_runs(archway, tree):
    def wrap(flag):
        tree({"bin/gcc": f'#!/bin/sh\nexec {shutil.which("gcc")} {flag} "$@"\n'})
        return served(run(archway, "bin/gcc", "-c", "a.c"))

    assert [wrap("-O0"), wrap("-O0"), wrap("-O2")] == [{"miss": 1}, {"object": 1}, {"miss": 1}]


@pytest.mark.parametrize("form", ["prefix", "link", "script"])
def test_ccache_in_the_chain_stores_nothing(archway, ccache, tmp_path, tree, form):
    (tmp_path / "links").mkdir()
    (tmp_path / "links/gcc").symlink_to(ccache)
    tree({"wrapper": '#!/bin/sh\nexec gcc "$@"\n'})
    env = {"CCACHE_DIR": tmp_path / "ccache"}
    command = [ccache, "gcc" if form == "prefix" else "./wrapper"]
    if form == "link":
        command, env["PATH"] = ["gcc"], f"{tmp_path / 'links'}:{os.environ['PATH']}"
    assert served(run(archway, *command, "-c", "a.c", env=env)) == {"miss": 1}
    assert served(run(archway, *command, "-c", "a.c", env=env)) == {"object": 1}
    counters = json.loads(archway.plain(ccache, "--print-stats", "--format=json", env=env).stdout)
    assert counters["cache_miss"] == counters["files_in_cache"] == 0


def test_sccache_in_the_chain_never_starts(archway, sccache, tmp_path, tree):
    tree({"broken.toml": "sccache would stop at this line"})
    env = {"SCCACHE_CONF": tmp_path / "broken.toml", "SCCACHE_SERVER_UDS": tmp_path / "socket"}
    assert served(run(archway, sccache, *COMPILE, env=env)) == {"miss": 1}


def test_links_to_archway_count_once(archway, tmp_path):
    archway("links", "links", "gcc")
    env = {"PATH": f"{tmp_path / 'links'}:{os.environ['PATH']}"}
    assert served(run(archway, *SHELL_COMPILE, env=env)) == {"miss": 1}
    assert served(run(archway, *SHELL_COMPILE)) == {"object": 1}


@pytest.mark.parametrize("options", ["", "ASAN_OPTIONS=detect_leaks=0"])
@pytest.mark.parametrize("own_defaults", [False, True])
def test_programs_built_with_asan_start(archway, tree, options, own_defaults):
    if options and own_defaults:
        options = 'ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"'
    tree({"defaults.c": 'const char *__asan_default_options(void) { return "detect_leaks=0"; }'})
    archway.plain("gcc", "-fsanitize=address", "a.c", *["defaults.c"] * own_defaults)
    archway("run", "--", "sh", "-c", f"{options} ./a.out", env={"ASAN_OPTIONS": None})


def test_32_bit_programs_run(archway):
    libc = Path("/lib32/libc.so.6")  # it can be run, and prints its version
    if not libc.exists():
        pytest.skip("there is no 32-bit libc")
    assert "GNU C Library" in archway("run", "--", libc).stdout


@pytest.mark.parametrize("kept", ["", 'LD_PRELOAD="$LD_PRELOAD"'])
def test_a_cleared_environment_still_compiles(archway, tmp_path, kept):
    summary = run(archway, "sh", "-c", f'env -i PATH="$PATH" {kept} gcc -c a.c')
    assert (tmp_path / "a.o").exists()
    assert summary.stderr == "archway: saw no compiles\n"


def test_an_environment_that_outlives_archway_still_compiles(archway, tmp_path):
    run(archway, "env", "ARCHWAY_LAUNCHER=/gone/archway", *COMPILE)
    assert (tmp_path / "a.o").exists()


def install(archway, prefix, library_folder):
    for folder, file in (("bin", archway.path), (library_folder, archway.path.parent / LIBRARY)):
        if folder:
            (prefix / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, prefix / folder)
    archway.path = prefix / "bin/archway"


@pytest.mark.parametrize("cache", ["cache", "my cache"])
def test_installed_under_a_name_that_the_loader_would_split(archway, tmp_path, cache):
    install(archway, tmp_path / "my tools:$LIB", "lib/archway")
    (tmp_path / "temporary").mkdir()
    env = {"ARCHWAY_CACHE": tmp_path / cache, "TMPDIR": tmp_path / "temporary"}
    summary = run(archway, *SHELL_COMPILE, env=env)
    assert summary.stderr == "archway: 1 compile: 1 missed\n"
    assert not list((tmp_path / "temporary").iterdir())


def test_a_missing_library_is_named(archway, tmp_path):
    install(archway, tmp_path / "prefix", None)
    assert LIBRARY in archway("run", "--", "true", status=1).stderr


def test_nested_runs_both_count(archway, tmp_path):
    inner = [archway.path, "run", "--summary", "inner.json", "--", *SHELL_COMPILE]
    assert served(run(archway, *inner)) == {"miss": 1}
    assert json.loads((tmp_path / "inner.json").read_text())["compiles"] == 1
    assert served(run(archway, *SHELL_COMPILE)) == {"object": 1}


def test_disabled_leaves_the_command_alone(archway):
    summary = run(archway, "sh", "-c", 'echo "[$LD_PRELOAD]"', env={"ARCHWAY_DISABLE": "1"})
    assert (summary.stdout, summary.active) == ("[]\n", False)
    assert not archway.cache.exists()


def test_a_cache_that_cant_be_written_doesnt_stop_the_build(archway, tmp_path):
    summary = run(archway, *SHELL_COMPILE, env={"ARCHWAY_CACHE": tmp_path / "a.c/cache"})
    assert (tmp_path / "a.o").exists()
    assert "can't write to the cache" in summary.stderr


def test_flags_reach_the_launchers(archway):
    run(archway, *SHELL_COMPILE)
    checked = run(archway, *SHELL_COMPILE, flags=["--verify"])
    assert (checked.checked, checked.different) == (1, [])
    assert (
        run(archway, "printenv", "ARCHWAY_REPRODUCIBLE", flags=["--reproducible"]).stdout == "1\n"
    )


def test_jobs_limit_a_command_that_starts_more(archway, tree):
    tree({f"{n}.c": f"#include <stdlib.h>\nint n{n};\n" for n in range(4)})
    summary = run(archway, "make", "-j4", "0.o", "1.o", "2.o", "3.o", flags=["-j1"])
    commands = sorted(summary.events.where(executed=True), key=lambda event: event.start)
    assert len(commands) >= 4
    for earlier, later in zip(commands, commands[1:]):
        assert earlier.start + earlier.wall_seconds <= later.start


def test_a_relative_cache_stays_one_cache(archway, tmp_path):
    script = "mkdir -p sub && cd sub && gcc -c ../a.c"
    assert run(archway, "sh", "-c", script, env={"ARCHWAY_CACHE": "kept"}).compiles == 1
    assert [path.name for path in (tmp_path / "sub").iterdir()] == ["a.o"]


def test_summary_names_what_was_passed_through_and_what_failed(archway):
    summary = run(archway, "sh", "-c", "gcc -c a.c; gcc a.o -o a; gcc -c missing.c; true")
    assert (summary.compiles, summary.failed, summary.passed_through) == (1, 1, {"link": 1})
    assert "1 passed through: link" in summary.stderr


def replay(archway, events, **options):
    """A run whose launchers reported these events."""
    lines = "".join(json.dumps({"kind": "compile", "outcome": "hit"} | e) + "\n" for e in events)
    script = 'cat >> "$ARCHWAY_JOURNAL"'
    return run(archway, "sh", "-c", script, input=lines, **options)


def test_summary_adds_up_the_journal(archway):
    events = [
        {"level": "object", "saved_seconds": 60, "note": "say this once"},
        {"level": "fingerprint", "outcome": "ran", "saved_seconds": 30},
        {"kind": "ptxas", "nested": True, "saved_seconds": 30, "note": "say this once"},
        {"level": "miss", "outcome": "ran", "reason": "input changed", "unit": "b.cu"},
    ]
    assert replay(archway, events).stderr == (
        "archway: 3 compiles: 1 hit whole, 1 hit by device fingerprint, 1 missed;"
        " saved 1 min 30 s of CPU time\n"
        "archway: 1 not stored: input changed (b.cu)\n"
        "archway: note: say this once\n"
    )


def test_a_checked_hit_that_differs_fails_the_run(archway):
    summary = replay(
        archway, [{"level": "object", "verdict": "different", "unit": "k.cu"}], status=1
    )
    assert summary.different == ["k.cu"]
    assert "1 differed\n  k.cu" in summary.stderr


def test_a_build_larger_than_the_cache_is_told_the_size_it_needs(archway, tree):
    tree({f"{n}.c": f"int n{n}[] = {{{','.join(map(str, range(n, 9000, 3)))}}};" for n in range(3)})
    build = ["sh", "-c", "gcc -c 0.c && gcc -c 1.c && gcc -c 2.c"]
    summary = run(archway, *build, env={"ARCHWAY_CACHE_SIZE": "4K"})
    advice = summary.stderr.partition("ARCHWAY_CACHE_SIZE=")[2].split()[0]
    run(archway, *build, env={"ARCHWAY_CACHE_SIZE": advice})
    again = run(archway, *build, env={"ARCHWAY_CACHE_SIZE": advice})
    assert (served(again), again.cache_size_needed) == ({"object": 3}, None)


def test_the_last_journal_of_each_folder_is_kept_in_the_cache(archway, tmp_path):
    first, second = run(archway, *COMPILE), run(archway, *COMPILE)
    assert first.journal == second.journal
    assert Path(second.journal).is_relative_to(archway.cache)
    assert read_journal(second.journal).levels() == ["object"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.c", "a.o"]

    folder = Path(second.journal).parent
    killed, running = f"{'a' * 32}.jsonl.1-1", f"{'b' * 32}.jsonl.2-2"
    for name in [*(f"{n:032}.jsonl" for n in range(40)), killed, "not-ours.jsonl"]:
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    (folder / running).touch()
    run(archway, "true")
    kept = {path.name for path in folder.iterdir()}
    assert len(kept) == 34 and {running, "not-ours.jsonl", Path(second.journal).name} <= kept
