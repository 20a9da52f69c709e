"""`archway build --until`, and builds that go on in a copy of their folder, as in a new layer."""

import os

from support.projects import output_of, worked_on

PROJECT = {
    "archway.yaml": """
        variants: {cpu: {}, bare: {}}
        targets:
          base: {kind: static, sources: base.c}
          other: {kind: program, sources: src/main.c, defines: "first()=0"}
          demo:
            kind: cmake
            only: "[c]pu"
            source: src
            needs: base
            stages: [first, app]
            outputs: app
    """,
    "base.c": "int base;",
    "outside.h": "#define OUTSIDE 1",
    "src/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(demo C)
        add_library(first STATIC first.c)
        add_custom_command(TARGET first POST_BUILD COMMAND echo first >> $ENV{LOG})
        add_executable(app main.c)
        add_custom_command(TARGET app POST_BUILD COMMAND echo app >> $ENV{LOG})
        target_link_libraries(app first)
    """,
    "src/first.c": '#include "../outside.h"\nint first(void) { return OUTSIDE; }',
    "src/main.c": """
        #include <stdio.h>
        #ifndef first
        int first(void);
        #endif
        int main(void) { printf("%d", first()); }
    """,
}


def test_each_part_is_built_once_although_the_files_are_copied(archway, tree, tmp_path):
    root, log = tmp_path / "project", tmp_path / "log"
    tree(PROJECT, root)
    archway.env["LOG"] = str(log)

    def in_a_new_layer(*arguments):
        archway.plain("sh", "-c", "cp -a project next && rm -r project && mv next project")
        return archway("build", "--json", *arguments, cwd=root).json()

    assert [v["result"] for v in in_a_new_layer("--until", "demo:1")["variants"]] == ["partial"] * 2
    assert {name for _, name in worked_on(root)} == {"base.c", "libbase.a", "demo", "first.c"}
    assert log.read_text() == "first\n"
    in_a_new_layer("--until", "demo:2")
    assert not (root / "dist").exists()
    in_a_new_layer()
    assert ("cmake", "demo") not in worked_on(root)
    assert (log.read_text(), output_of(root)) == ("first\napp\n", "1")

    # An edit that keeps the size and the time is still seen.
    before = (root / "outside.h").stat()
    tree({"outside.h": "#define OUTSIDE 2"}, root)
    os.utime(root / "outside.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    in_a_new_layer("cpu")
    assert output_of(root) == "2"


def test_the_point_must_exist(archway, tree):
    tree(PROJECT)
    commands = archway("build", "--dry-run", "--until", "demo:1").stdout
    assert "--target first" in commands and "--target app" not in commands
    for arguments, message in {
        "--until nothing": 'has a target "nothing"',
        "--until demo bare": 'has a target "demo"',
        "--until demo:3": "demo has only 2 stages",
        "--until base:2": "base has only 1 stage",
        "--until demo:0": "they count from 1",
        "--until demo:1x": "they count from 1",
    }.items():
        assert message in archway("build", *arguments.split(), status=2).stderr
