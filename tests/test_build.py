"""archway build and archway clean, with host compilers."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.projects import (
    PLATFORM,
    dynamic_entries,
    files_under,
    index,
    journal,
    output_of,
    worked_on,
)

MAIN = (
    '#include "lib.h"\nint printf(const char *, ...);\nint main(void) { printf("%d", value()); }\n'
)
PROJECT = {
    "archway.yaml": """
        name: demo
        version: 1.2.0
        variants:
          cpu: {}
          cpu_avx2: {cpu: [avx2]}
        targets:
          lib: {kind: shared, sources: [src/*.c], include: [include]}
          app: {kind: program, sources: [main.c], needs: [lib]}
    """,
    "include/lib.h": "int value(void);\n",
    "src/value.h": "#define VALUE 7\n",
    "src/lib.c": """
        #include "value.h"
        #ifdef __AVX2__
        int value(void) { return VALUE + 100; }
        #else
        int value(void) { return VALUE; }
        #endif
    """,
    "main.c": MAIN,
}
ONE_PROGRAM = "targets:\n  app: {kind: program, sources: [main.c]}\n"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def results(result):
    return {variant["name"]: variant["result"] for variant in result.json()["variants"]}


def test_builds_every_variant_into_dist(archway, tree):
    root = tree(PROJECT)
    before = files_under(root)
    result = archway("build")

    assert result.stdout == ""
    assert "cpu: compile src/lib.c" in result.stderr
    assert result.stderr.splitlines()[-1].startswith("archway: built cpu, cpu_avx2 in ")
    assert output_of(root) == "7"
    if "avx2" in Path("/proc/cpuinfo").read_text():
        assert output_of(root, "cpu_avx2") == "107"
    assert index(root) == {
        "version": 1,
        "project": "demo",
        "project_version": "1.2.0",
        "platform": "linux-amd64",
        "variants": [
            {"name": "cpu", "backend": "cpu", "cpu": [], "files": ["cpu/liblib.so", "cpu/app"]},
            {
                "name": "cpu_avx2",
                "backend": "cpu",
                "cpu": ["avx2"],
                "files": ["cpu_avx2/liblib.so", "cpu_avx2/app"],
            },
        ],
    }
    assert [f for f in files_under(root) if not f.startswith(("dist/", ".archway/"))] == before


def test_nothing_changed_starts_nothing_and_rewrites_nothing(archway, tree):
    root = tree(PROJECT)
    assert " -shared " in archway("build", "cpu", "-v").stderr
    watched = [*(root / "dist").rglob("*"), *root.glob(".archway/**/*.json*")]
    stamps = [path.stat().st_mtime_ns for path in watched]

    result = archway("build", "cpu", "-v", "--json")
    assert result.stderr == "archway: up to date: cpu\n"
    assert result.json()["steps"] == {"fresh": 5, "hit": 0, "ran": 0, "failed": 0, "cancelled": 0}
    assert [path.stat().st_mtime_ns for path in watched] == stamps


def test_an_edit_rebuilds_only_what_it_reaches(archway, tree):
    root = tree(PROJECT)
    archway("build", "cpu")
    edit(root / "src/value.h", "7", "8")
    archway("build", "cpu")
    assert worked_on(root) == [("compile", "lib.c"), ("link", "app"), ("link", "liblib.so")]
    assert output_of(root) == "8"

    tree({"src/more.c": "int more;\n"})
    archway("build", "cpu")
    assert ("compile", "more.c") in worked_on(root)
    assert b"more" in (root / PLATFORM / "cpu/liblib.so").read_bytes()
    (root / "src/more.c").unlink()
    archway("build", "cpu")
    assert b"more" not in (root / PLATFORM / "cpu/liblib.so").read_bytes()


def test_after_clean_and_in_a_second_copy_no_tool_runs(archway, tree):
    static = {
        **PROJECT,
        "archway.yaml": PROJECT["archway.yaml"]
        + "      extra: {kind: static, sources: [src/*.c]}\n",
    }
    first, second = tree(static, "first"), tree(static, "the second")
    archway("build", "cpu", cwd=first)
    built = {name: (first / "dist" / name).read_bytes() for name in files_under(first / "dist")}
    archway("clean", cwd=first)
    assert not (first / "dist").exists() and not (first / ".archway").exists()

    for root in first, second:
        report = archway("build", "cpu", "--json", cwd=root).json()
        assert report["compiles"]["object"] == 3
        assert journal(root) and not journal(root).where(executed=True)
        assert {name: (root / "dist" / name).read_bytes() for name in built} == built
        assert output_of(root) == "7"


def test_a_step_that_two_variants_share_runs_once(archway, tree):
    root = tree(PROJECT)
    edit(root / "archway.yaml", "cpu_avx2: {cpu: [avx2]}", "twin: {}")
    archway("build", "-j2")
    assert worked_on(root) == [
        ("compile", "lib.c"),
        ("compile", "main.c"),
        ("link", "app"),
        ("link", "liblib.so"),
    ]
    assert output_of(root, "twin") == output_of(root, "cpu") == "7"


def test_runners_find_their_libraries_after_dist_moves(archway, tree, tmp_path):
    root = tree(PROJECT, "project")
    edit(root / "archway.yaml", "kind: shared,", "kind: shared, output: lib/libvalue.so,")
    edit(root / "archway.yaml", "kind: program,", "kind: program, output: bin/app,")
    archway("build", "cpu", "-C", root)
    (tmp_path / "moved").mkdir()
    (root / "dist").rename(tmp_path / "moved/dist")
    shutil.rmtree(root)

    tree({"stray.c": "int value(void) { return -1; }\n"})
    archway.plain("gcc", "-shared", "-fPIC", "stray.c", "-o", "libvalue.so")
    app = tmp_path / "moved" / PLATFORM / "cpu/bin/app"
    assert archway.plain(app, env={"LD_LIBRARY_PATH": tmp_path}).stdout == "7"
    assert dynamic_entries(app, "NEEDED")[0] == "libvalue.so"


def test_static_libraries_bring_their_order_their_libraries_and_their_run_time(archway, tree):
    root = tree(
        {
            "archway.yaml": """
                targets:
                  app: {kind: program, sources: [main.c], needs: [outer]}
                  outer: {kind: shared, sources: [outer.c], needs: [low, high]}
                  low: {kind: static, sources: [a/same.c, b/same.c], link: [m], flags: [-fopenmp]}
                  high: {kind: static, sources: [high.cpp], needs: [low]}
            """,
            "a/same.c": """
                double cbrt(double);
                int base = 27;
                int low_a(void) { return cbrt(base) + .5; }
            """,
            "b/same.c": """
                int low_b(void) { int n = 0;
                #pragma omp parallel num_threads(2)
                #pragma omp atomic
                n++;
                return n; }
            """,
            "high.cpp": """
                extern "C" int low_a(), low_b();
                extern "C" int high() {
                    try { throw low_a() * 10 + low_b(); } catch (int n) { return n; }
                }
            """,
            "outer.c": "int high(void);\nint value(void) { return high(); }\n",
            "lib.h": "int value(void);\n",
            "main.c": MAIN,
        }
    )
    archway("build")
    assert output_of(root) == "32"
    members = archway.plain("ar", "tv", root / PLATFORM / "cpu/liblow.a", env={"TZ": "UTC"}).stdout
    assert members.count("1970 same.c.o") == 2


def test_odd_names_and_defines_arrive_whole(archway, tree, tmp_path):
    text = r"""a, b 'c' \"d\" $HOME `id` \\ ;"""
    manifest = {
        "targets": {
            "app": {
                "kind": "program",
                "sources": ["-dash.c", "sp ace/é,$x.c", "../outside/x.c"],
                "include": ["in c,'"],
                "defines": [f'TEXT="{text}"'],
            }
        }
    }
    tree({"outside/x.c": "int outside = 2;\n"})
    root = tree(
        {
            "archway.yaml": json.dumps(manifest, ensure_ascii=False),
            "in c,'/h.h": "extern int inside, outside;\nint printf(const char *, ...);\n",
            "sp ace/é,$x.c": "int inside = 1;\n",
            "-dash.c": """
                #include <h.h>
                int main(void) { printf("%s%d", TEXT, inside + outside); }
            """,
        },
        "my, project",
    )
    archway("build", cwd=root)
    assert output_of(root) == "a, b 'c' \"d\" $HOME `id` \\ ;3"
    assert files_under(tmp_path / "outside") == ["x.c"]

    entries = json.loads((root / ".archway/linux-amd64/cpu/compile_commands.json").read_text())
    assert len(entries) == 3
    for entry in entries:
        (root / entry["output"]).unlink()
        archway.plain(*entry["arguments"], cwd=entry["directory"])
        assert (root / entry["output"]).exists() and (root / entry["file"]).exists()


@pytest.mark.parametrize(
    "settings, optimised", [("", "1"), ("flags: [-O0]\n", "0"), ("remove_flags: [-O3]\n", "0")]
)
def test_optimises_unless_told_otherwise(archway, tree, settings, optimised):
    main = """
        #ifndef __OPTIMIZE__
        #define __OPTIMIZE__ 0
        #endif
        int printf(const char *, ...);
        int main(void) { printf("%d", __OPTIMIZE__); }
    """
    root = tree({"archway.yaml": settings + ONE_PROGRAM, "main.c": main})
    archway("build")
    assert output_of(root) == optimised


def test_build_passes_over_launchers_as_the_launcher_does(archway, tree, ccache, tmp_path):
    tree({"archway.yaml": ONE_PROGRAM, "main.c": "int main(void) { return 0; }"})
    link = tmp_path / "links/gcc"
    link.parent.mkdir()
    link.symlink_to(ccache)
    env = {"CC": link, "PATH": f"{link.parent}:{os.environ['PATH']}"}
    commands = archway("build", "--dry-run", env=env).stdout.splitlines()
    assert {command.split()[0] for command in commands} == {shutil.which("gcc")}


def test_a_variant_can_choose_its_compiler(archway, tree, clang, ccache):
    manifest = f"variants:\n  cpu: {{}}\n  other: {{env: {{CC: '{ccache} {clang} -DEXTRA'}}}}\n"
    main = """
        #if defined __clang__ && EXTRA
        #define NAME "clang"
        #else
        #define NAME "gcc"
        #endif
        int printf(const char *, ...);
        int main(void) { printf(NAME); }
    """
    root = tree({"archway.yaml": manifest + ONE_PROGRAM, "main.c": main})
    archway("build", env={"CC": "gcc"})
    assert (output_of(root), output_of(root, "other")) == ("gcc", "clang")
    archway("clean")
    archway("build", env={"CC": "gcc"})
    assert not journal(root).where(executed=True)

    result = archway("build", env={"CC": "no-such-cc"}, status=1)
    assert 'cpu: CC is "no-such-cc", but there is no such program' in result.stderr


def test_a_failed_variant_keeps_its_old_files_and_k_builds_the_others(archway, tree):
    root = tree(PROJECT)
    archway("build")
    old = (root / PLATFORM / "cpu_avx2/liblib.so").read_bytes()
    edit(root / "src/value.h", "7", "8")
    tree({"main.c": "#ifdef __AVX2__\n#error no vectors here\n#endif\n" + MAIN})

    result = archway("build", "-k", "--json", status=1)
    assert results(result) == {"cpu": "built", "cpu_avx2": "failed"}
    assert result.json()["ok"] is False
    assert result.json()["variants"][0]["outputs"] == [
        f"{PLATFORM}/cpu/liblib.so",
        f"{PLATFORM}/cpu/app",
    ]
    assert "cpu_avx2: compile main.c FAILED\nmain.c:2:2: error: #error no vectors" in result.stderr
    assert output_of(root) == "8"
    assert (root / PLATFORM / "cpu_avx2/liblib.so").read_bytes() == old
    assert [variant["name"] for variant in index(root)["variants"]] == ["cpu", "cpu_avx2"]
    archway("build", status=1)


def test_without_k_the_first_failure_stops_the_build(archway, tree):
    root = tree({"archway.yaml": ONE_PROGRAM.replace("main.c", "'*.c'")})
    tree({f"{name}.c": "#error broken\n" for name in "abcdef"})
    assert archway("build", "-j1", "--json", status=1).json()["steps"]["failed"] < 6
    assert archway("build", "-j1", "--json", "-k", status=1).json()["steps"]["failed"] == 6
    assert not (root / "dist").exists()


def test_removed_targets_and_variants_leave_dist_but_other_files_stay(archway, tree):
    root = tree(PROJECT)
    archway("build")
    tree({f"{PLATFORM}/cpu/notes.txt": "mine", "dist/README": "mine"})
    shutil.rmtree(root / ".archway")
    edit(root / "archway.yaml", "  cpu_avx2: {cpu: [avx2]}\n", "")
    edit(root / "archway.yaml", "app: {", "app: {output: app/tool, ")
    archway("build")
    kept = ["README", "linux-amd64/cpu/notes.txt"]
    made = [
        f"linux-amd64/{name}"
        for name in ("cpu/app/tool", "cpu/liblib.so", "variants.idx", "variants.json")
    ]
    assert files_under(root / "dist") == sorted(kept + made)
    assert not (root / PLATFORM / "cpu_avx2").exists()

    listed = archway("clean", "--dry-run").stdout.splitlines()
    assert sorted(listed) == [".archway", *(f"dist/{name}" for name in made)]
    assert files_under(root / "dist") == sorted(kept + made)
    (root / "archway.yaml").write_text("not: [a manifest")
    archway("clean")
    assert files_under(root / "dist") == kept


def test_a_changed_or_deleted_output_is_put_back(archway, tree):
    root = tree(PROJECT)
    archway("build", "cpu")
    (root / PLATFORM / "cpu/app").write_text("damaged")
    archway("build", "cpu")
    assert output_of(root) == "7"
    shutil.rmtree(root / "dist")
    archway("build", "cpu")
    assert output_of(root) == "7" and len(index(root)["variants"]) == 1
    assert not journal(root).where(executed=True)


def test_an_index_that_names_other_files_deletes_nothing(archway, tree):
    variant = {"name": "gone", "backend": "cpu", "files": ["../../main.c"]}
    root = tree(
        {**PROJECT, f"{PLATFORM}/variants.json": json.dumps({"version": 1, "variants": [variant]})}
    )
    for command in "build", "clean":
        assert "variants.json is damaged" in archway(command, status=1).stderr
    assert (root / "main.c").exists()


def test_clean_needs_a_project(archway):
    assert "there is no archway.yaml" in archway("clean", status=2).stderr


def test_choosing_variants(archway, tree):
    root = tree(PROJECT)
    edit(root / "archway.yaml", "  cpu: {}\n", "  cpu: {}\n  mac: {platform: darwin-arm64}\n")

    def chosen(*arguments, **options):
        outcome = results(archway("build", "--dry-run", "--json", *arguments, **options))
        return [name for name in outcome if outcome[name] != "skipped"]

    assert chosen() == chosen("--require-all") == chosen("cpu*") == ["cpu", "cpu_avx2"]
    assert chosen("cpu") == chosen("--skip", "*avx*") == ["cpu"]
    assert chosen("--skip", "cpu") == chosen(env={"ARCHWAY_SKIP": "mac,cpu"}) == ["cpu_avx2"]
    assert chosen("cpu", env={"ARCHWAY_SKIP": "cpu"}) == ["cpu"]
    assert 'did you mean "cpu_avx2"?' in archway("build", "cpu_avx", status=2).stderr
    assert "can't build mac: it is for darwin-arm64" in archway("build", "mac", status=1).stderr

    archway("build", "cpu_avx2")
    archway("build", "--skip", "cpu_avx2")
    assert [variant["name"] for variant in index(root)["variants"]] == ["cpu", "cpu_avx2"]


def test_a_dry_run_writes_nothing_and_prints_commands_that_work(archway, tree):
    root = tree(PROJECT)
    before = files_under(root)
    commands = archway("build", "cpu", "--dry-run").stdout.splitlines()
    assert len(commands) == 4 and files_under(root) == before
    assert sorted(os.listdir(root)) == ["archway.yaml", "include", "main.c", "src"]

    archway("build", "cpu")
    assert archway("build", "cpu", "--dry-run").stdout == ""
    edit(root / "main.c", '"%d"', '"=%d"')
    commands = archway("build", "cpu", "--dry-run").stdout
    assert len(commands.splitlines()) == 2 and "lib.c" not in commands
    archway.plain("sh", "-ec", commands)
    [app] = root.glob(".archway/**/out/app")
    assert archway.plain(app, env={"LD_LIBRARY_PATH": root / PLATFORM / "cpu"}).stdout == "=7"


@pytest.mark.parametrize(
    "setting, message",
    [
        ("include: [nowhere]", 'archway.yaml:2:53: app: there is no folder "nowhere"'),
        ("link: [vendor/libx.a]", 'archway.yaml:2:50: app: there is no file "vendor/libx.a"'),
    ],
)
def test_missing_paths_are_found_before_anything_is_built(archway, tree, setting, message):
    root = tree({"archway.yaml": ONE_PROGRAM.replace("]}", f"], {setting}}}"), "main.c": ""})
    result = archway("build", "--json", status=2)
    assert message in result.stderr and message in result.json()["error"]
    assert not list(root.rglob("*.o"))
