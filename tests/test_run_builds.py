"""Unchanged CMake and Make builds under `archway run`, and hits across checkouts."""

import shutil

import pytest

from support.runs import run, served

SOURCES = {
    "include/value.h": "#define VALUE 41\n",
    "src/value.c": '#include "value.h"\nint value(void) { return VALUE; }\n',
    "src/main.c": """
        #include <stdio.h>
        int value(void);
        int main(void)
        {
            printf("%d %s\\n", value(), __FILE__); // a line to list
        }
    """,
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(demo C)
        add_executable(demo src/main.c src/value.c)
        target_include_directories(demo PRIVATE include ${CMAKE_BINARY_DIR})
        target_compile_options(demo PRIVATE -g)
    """,
    "Makefile": """
        build/demo: build/main.o build/value.o
        \t$(CC) -o $@ $^
        build/%.o: src/%.c
        \tmkdir -p build && $(CC) -g -MMD -I$(CURDIR)/include -c $(CURDIR)/$< -o $@
        -include build/*.d
    """,
}
GENERATORS = {"ninja": "Ninja", "cmake-make": "Unix Makefiles"}


def configure(archway, folder, system="ninja", build="build", *options):
    if system in GENERATORS:
        archway.plain("cmake", "-G", GENERATORS[system], "-B", build, *options, cwd=folder)


def output(archway, program):
    return archway.plain(program).stdout.split()


@pytest.mark.parametrize("system", [*GENERATORS, "make"])
def test_a_second_checkout_hits_and_tracks_its_own_headers(archway, tree, gdb, system):
    command = ["make"] if system == "make" else ["cmake", "--build", "build"]
    first, second = tree(SOURCES, "first"), tree(SOURCES, "elsewhere/second")
    configure(archway, first, system)
    assert served(run(archway, *command, cwd=first)) == {"miss": 2}
    shutil.rmtree(first)

    configure(archway, second, system)
    assert served(run(archway, *command, cwd=second)) == {"object": 2}
    assert output(archway, second / "build/demo") == ["41", "./src/main.c"]
    listing = archway.plain(gdb, "-nx", "-batch", "-ex", "list main", "build/demo", cwd=second)
    assert "a line to list" in listing.stdout

    assert run(archway, *command, cwd=second).compiles == 0
    (second / "include/value.h").write_text("#define VALUE 42\n")
    assert served(run(archway, *command, cwd=second)) == {"miss": 1}
    assert output(archway, second / "build/demo")[0] == "42"


def test_it_doesnt_matter_where_the_build_is_started(archway, tree, tmp_path):
    first, second = tree(SOURCES, "first"), tree(SOURCES, "second")
    (tmp_path / "aside").mkdir()
    configure(archway, first)
    configure(archway, second)
    run(archway, "ninja", "-C", "build", cwd=first)
    for folder, command in [
        (second / "build", ["ninja"]),
        (tmp_path / "aside", ["cmake", "--build", "../second/build"]),
        (tmp_path / "aside", ["ninja", "-C../second/build"]),
        (second / "src", ["sh", "-c", "cd ../build && ninja"]),
    ]:
        assert served(run(archway, *command, cwd=folder)) == {"object": 2}, command
        archway.plain("ninja", "clean", cwd=second / "build")


def test_a_build_folder_outside_the_checkout_hits(archway, tree, tmp_path):
    for name, level in (("first", "miss"), ("second", "object")):
        configure(archway, tree(SOURCES, name), "ninja", f"../out-{name}")
        assert served(run(archway, "ninja", cwd=tmp_path / f"out-{name}")) == {level: 2}


@pytest.mark.parametrize("system", ["ninja", "make"])
def test_checkouts_reached_through_a_link_hit(archway, tree, tmp_path, system):
    (tmp_path / "link").symlink_to("real")
    command = ["make"] if system == "make" else ["ninja", "-C", "build"]
    for name, level in (("first", "miss"), ("second", "object")):
        tree(SOURCES, f"real/{name}")
        folder = archway.env["PWD"] = tmp_path / "link" / name
        configure(archway, folder, system)
        assert served(run(archway, *command, cwd=folder)) == {level: 2}
        assert output(archway, folder / "build/demo")[1] == "./src/main.c"


def test_mapping_can_be_turned_off(archway, tree):
    for name in ("first", "second"):
        folder = tree(SOURCES, name)
        assert served(run(archway, "make", "-C", name, flags=["--no-base-dir"])) == {"miss": 2}
        assert output(archway, folder / "build/demo")[1] == str(folder / "src/main.c")


@pytest.mark.parametrize(
    ("start", "command", "expected"),
    [
        ("repo/sub/deep", "true", ["repo"]),
        ("tarball/lib", "true", ["tarball"]),
        ("plain", "true", ["plain"]),
        ("plain", "make -v -C .. -C tarball/lib", ["tarball"]),
        ("plain", "env A=1 make -v --directory=../repo/sub", ["repo"]),
        ("plain", "make -v -f ../tarball/Makefile", ["tarball", "plain"]),
        ("plain", "cmake --version -S ../repo/sub -B ../out", ["repo", "out"]),
        ("plain", "../tarball/configure", ["tarball", "plain"]),
        ("autoconf", "true", ["tarball", "autoconf"]),
        ("plain", "../pip wheel -w ../repo ../package[cuda]", ["package"]),
        ("home", "true", []),
        ("home/project", "true", ["home/project"]),
        (".", "true", []),
    ],
)
def test_choice_of_base_folders(archway, tree, tmp_path, start, command, expected):
    empty = "repo/.git repo/setup.py repo/sub/deep/a tarball/Makefile tarball/lib/Makefile plain/a"
    empty += " package/pyproject.toml home/.git home/Makefile home/project/a"
    tree(dict.fromkeys(empty.split(), "") | {"autoconf/config.status": "#\nsrcdir='../tarball'\n"})
    tree(dict.fromkeys(["pip", "tarball/configure"], "#!/bin/sh\n"))
    summary = run(archway, *command.split(), cwd=start, env={"HOME": tmp_path / "home"})
    assert summary.base_dirs == [str(tmp_path / name) for name in expected]


@pytest.mark.parametrize("folder", ["/", "/usr", "/tmp"])
def test_system_folders_are_never_chosen(archway, folder):
    assert run(archway, "true", cwd=folder).base_dirs == []


def test_named_base_folders_win_and_nested_runs_choose_anew(archway, tree, tmp_path):
    tree({"a/.git": "", "b/.git": ""})
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    assert run(archway, "true", cwd="a", env={"ARCHWAY_BASE_DIR": b}).base_dirs == [b]
    assert run(archway, "true", flags=["--base-dir", "b", "--base-dir=a"]).base_dirs == [b, a]
    inner = [archway.path, "run", "-C", b, "printenv", "ARCHWAY_BASE_DIR"]
    assert run(archway, *inner, cwd="a").stdout == b + "\n"
    assert run(archway, *inner, flags=["--base-dir", a]).stdout == a + "\n"


def test_a_folder_configured_under_run_holds_nothing_of_archway(archway, tree):
    folder = tree(SOURCES, "project")
    assert run(archway, "cmake", "-G", "Ninja", "-B", "build", cwd=folder).compiles == 0
    assert run(
        archway, "ninja", "-C", "build", "CMakeFiles/demo.dir/src/main.c.o", cwd=folder
    ).compiles
    for path in folder.rglob("*"):
        text = path.read_bytes() if path.is_file() else b""
        for trace in (archway.path.parent, archway.home, "ARCHWAY_", "archway-preload"):
            assert str(trace).encode() not in text, path
    assert not archway.plain("ninja", "-C", "build", cwd=folder).events
    assert output(archway, folder / "build/demo")[0] == "41"


def test_a_nested_external_project_is_reached(archway, tree):
    outer = """
        cmake_minimum_required(VERSION 3.18)
        project(outer NONE)
        include(ExternalProject)
        ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner INSTALL_COMMAND ""
                            CMAKE_GENERATOR "Unix Makefiles")
    """
    for name, level in (("first", "miss"), ("second", "object")):
        tree(SOURCES, f"{name}/inner")
        configure(archway, tree({"CMakeLists.txt": outer}, name))
        assert served(run(archway, "ninja", "-C", f"{name}/build")) == {level: 2}


def test_archway_as_cmakes_launcher_with_and_without_run(archway, tree):
    first, second = tree(SOURCES, "first"), tree(SOURCES, "second")
    for folder in (first, second):
        configure(archway, folder, "ninja", "build", f"-DCMAKE_C_COMPILER_LAUNCHER={archway.path}")
    bare = archway.plain("ninja", cwd=first / "build", env={"ARCHWAY_BASE_DIR": first})
    assert bare.events.levels() == ["miss", "miss"]
    assert served(run(archway, "ninja", cwd=second / "build")) == {"object": 2}


def test_nvcc_by_its_full_path_hits_in_a_second_checkout(archway, quick, tree, nvcc):
    project = {
        "scale.h": "#define SCALE 2\n",
        "k.cu": """
            #include "scale.h"
            __global__ void k(float *x, const char **file) { *x *= SCALE; *file = __FILE__; }
        """,
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.18)
            project(kernels CUDA)
            add_library(k OBJECT k.cu)
        """,
    }
    first, second = tree(project, "first"), tree(project, "second")
    options = [f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=80-real"]
    for folder, level in ((first, "miss"), (second, "object")):
        configured = run(archway, "cmake", "-G", "Ninja", "-B", "build", *options, cwd=folder)
        assert not configured.events
        summary = run(archway, "ninja", cwd=folder / "build")
        assert (served(summary), summary.passed_through) == ({level: 1}, {})
    dependencies = archway.plain("ninja", "-t", "deps", cwd=second / "build").stdout
    assert str(second / "scale.h") in dependencies and str(first) not in dependencies
