"""libarchway-select as other programs meet it: installed, and inside their processes."""

import re
import shlex
import subprocess
import sys

import pytest

from support import REPOSITORY
from support.installed import install_library
from support.machines import SOURCES, UNSET, cpu, cuda, nvidia, stand_in_driver, write_dist
from support.program import program_path
from support.projects import dynamic_entries

CLIENT = """
    #include <archway_select.h>
    #include <stdio.h>
    int text_is, pool_alloc, cuda_image_fit; /* names that the library uses inside */
    int main(void) {
        ArchwaySelection *selection = archway_select("dist", NULL);
        puts(archway_selection_file(selection, "app"));
        archway_selection_free(selection);
        return archway_select_version() != ARCHWAY_SELECT_VERSION;
    }
"""


def link_application(output, *inputs):
    flags = ["-D_GNU_SOURCE", f"-I{REPOSITORY}/src", "-pthread", "-Wl,--wrap=calloc"]
    subprocess.run(["gcc", *flags, SOURCES / "application.c", *inputs, "-o", output], check=True)
    return output


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    """With the stand-in driver beside it."""
    folder = stand_in_driver(tmp_path_factory.mktemp("application"))
    return link_application(folder / "application", program_path().parent / "libarchway-select.a")


@pytest.fixture(autouse=True)
def dist(archway, application, tmp_path):
    archway.env |= UNSET | nvidia("86") | {"LD_LIBRARY_PATH": application.parent}
    return write_dist(tmp_path, {"cpu": cpu(), "gpu": cuda("12.4", "sm_80")})


@pytest.fixture
def prefix(archway, tmp_path):
    """An install that has been moved since."""
    return install_library(archway, "select", tmp_path / "first").rename(tmp_path / "moved")


@pytest.mark.parametrize("situation", ["plain", "threads", "started", "ignoring", "closed"])
def test_it_chooses_whatever_the_application_has_done(archway, application, situation):
    assert archway.plain(application, situation, "dist").stdout == "0 gpu \n"


def test_threads_agree_while_the_loader_searches_the_system(archway, application):
    result = archway.plain(application, "threads", "dist", env={"LD_LIBRARY_PATH": None})
    assert result.stdout.startswith("0 ") and "crashed" not in result.stdout


@pytest.mark.long
def test_the_thread_sanitizer_finds_no_race(archway, tmp_path):
    sources = [*REPOSITORY.glob("src/select/*.c"), *REPOSITORY.glob("src/gpu/*_rules.c")]
    program = link_application(tmp_path / "checked", "-fsanitize=thread", *sources)
    # The sanitizer can't start in some kernels' random address layouts.
    result = archway.plain("setarch", "-R", program, "threads", "dist")
    assert (result.stdout, result.stderr) == ("0 gpu \n", "")


@pytest.mark.parametrize("fault, name", [("print", "gpu"), ("exit", "cpu"), ("crash", "cpu")])
def test_a_driver_leaves_no_trace_in_the_application(archway, application, tmp_path, fault, name):
    result = archway.plain(application, "watchful", "dist", env={"STAND_IN_FAULT": fault})
    assert re.fullmatch(rf"once 0 {name} .*\n", result.stdout) and not result.stderr
    assert (tmp_path / "exits").read_text() == "exit\n"


def test_any_allocation_may_fail(archway, application):
    exact = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}  # or freed blocks count as used
    assert archway.plain(application, "memory", "dist", env=exact).stdout == "0 gpu \n"


def test_an_index_that_is_cut_anywhere_is_refused(archway, application, dist):
    text = (dist / "variants.idx").read_text()
    assert archway.plain(application, "cuts", text).stdout == "0 gpu \n"


@pytest.mark.parametrize(
    "options, start",
    [(["machine=", "strict=1"], "2 - "), (["file=lib.so"], "1 - "), (["colour=1"], "4 - unknown")],
)
def test_each_failure_has_its_status_and_prints_nothing(archway, application, options, start):
    result = archway.plain(application, "plain", "dist", *options)
    assert result.stdout.startswith(start) and not result.stderr


def test_it_needs_only_libc_and_exports_only_its_header(archway, prefix):
    def symbols(*arguments):
        lines = archway.plain("nm", "--format=just-symbols", *arguments).stdout.split()
        return {line.partition("@")[0] for line in lines}

    shared, static = prefix / "lib/libarchway-select.so.1", prefix / "lib/libarchway-select.a"
    assert set(dynamic_entries(shared, "NEEDED")) <= {"libc.so.6", "libdl.so.2"}
    assert not symbols("-Du", shared) & {"exit", "abort", "__assert_fail", "stdout", "stderr"}
    header = (prefix / "include/archway_select.h").read_text()
    declared = set(re.findall(r"^\w.*\b(archway_\w+)\(", header, re.M))
    assert symbols("-D", "--defined-only", shared) == declared | {"ARCHWAY_SELECT_1"}
    assert symbols("-g", "--defined-only", static) == declared


@pytest.mark.parametrize("language", [["gcc", "-std=c89"], ["g++", "-xc++"]])
def test_pkg_config_finds_it(archway, tool, tree, prefix, dist, language):
    tree({"client.c": CLIENT})
    found = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = archway.plain(tool("pkg-config"), "--cflags", "--libs", "archway-select", env=found)
    strict = ["-pedantic", "-Wall", "-Werror", f"-Wl,-rpath,{prefix}/lib"]
    archway.plain(*language, *strict, "client.c", *shlex.split(flags.stdout))
    assert archway.plain("./a.out").stdout == f"{dist}/gpu/app\n"


def test_cmake_finds_both_libraries(archway, tree, prefix, dist, tmp_path):
    project = """
        cmake_minimum_required(VERSION 3.18)
        project(client C)
        find_package(ArchwaySelect 0.1 REQUIRED)
        foreach(library select select_static)
          add_executable(${library} client.c)
          target_link_libraries(${library} Archway::${library})
        endforeach()
    """
    tree({"client.c": CLIENT, "CMakeLists.txt": project})
    archway.plain("cmake", "-GNinja", "-Bb", f"-DCMAKE_PREFIX_PATH={prefix}")
    archway.plain("cmake", "--build", "b")
    for program in "b/select", "b/select_static":
        assert archway.plain(program).stdout == f"{dist}/gpu/app\n"
    assert dynamic_entries(tmp_path / "b/select_static", "NEEDED") == ["libc.so.6"]


@pytest.mark.long
def test_the_benchmark_runs(archway):
    script = REPOSITORY / "bench/select_start.py"
    result = archway.plain(sys.executable, script, "--runs=3", f"--archway={archway.path}")
    assert "ok: each run took cuda_13" in result.stdout
