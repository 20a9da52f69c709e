"""`archway report` on builds that real CMake and Ninja ran."""

import time

import pytest

from support import read_journal
from support.journals import trace_tracks

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(demo NONE)
        set(CMAKE_C_COMPILER_FORCED ON)
        enable_language(C)
        add_executable(app main.c part.c)
    """,
    "main.c": "int part(void); int main(void) { return part(); }",
    "part.c": "int part(void) { return 0; }",
}
CONFIGURE = "cmake -B build -G Ninja --profiling-format=google-trace"
CONFIGURE += " --profiling-output=build/cmake-profile.json"
NINJA_RAN = ["build app", *(f"compile CMakeFiles/app.dir/{n}.c.o" for n in ("main", "part"))]


def names(spans):
    return sorted(span["name"] for span in spans)


def within(inner, outer, slack=0):
    ends = [span["ts"] + span["dur"] for span in (inner, outer)]
    return outer["ts"] - slack <= inner["ts"] and ends[0] <= ends[1] + slack


def named(spans, name):
    return next(span for span in spans if span["name"] == name)


@pytest.mark.parametrize("version", ["ninja", "ninja-1.13"])
def test_a_folder_that_never_saw_archway(archway, tree, tool, tmp_path, version):
    tree(PROJECT | {"build/.keep": ""})
    archway.plain(*CONFIGURE.split(), f"-DCMAKE_MAKE_PROGRAM={tool(version)}")
    archway.plain(tool(version), "-C", "build")
    summary = archway("report", "--trace=t.json", "--json").json()
    tracks = trace_tracks(tmp_path / "t.json")
    assert names(tracks["Commands"]) == NINJA_RAN
    call = named(tracks["CMake configure"], "enable_language C")
    assert call["args"]["note"].endswith("CMakeLists.txt:4")
    assert call["ts"] + call["dur"] <= tracks["Commands"][0]["ts"]
    assert summary["critical_path"]["steps"][-1]["unit"] == "app"

    time.sleep(0.1)  # runs are told apart by their files' times
    (tmp_path / "part.c").write_text("int part(void) { return 1; }")
    archway.plain(tool(version), "-C", "build")
    archway("report", "--trace=t.json")
    assert names(trace_tracks(tmp_path / "t.json")["Commands"]) == NINJA_RAN[::2]


def test_a_run_merges_the_log_and_the_profile(archway, tree, tmp_path):
    tree(PROJECT | {"build/.keep": ""})
    archway("run", "--", "sh", "-c", f"{CONFIGURE} && cmake --build build")
    summary = archway("report", "--trace=t.json", "--json").json()
    assert summary["origin"] == "run" and summary["critical_path"]["inferred"]
    assert summary["critical_path"]["seconds"] <= summary["wall_seconds"] + 1e-6
    tracks = trace_tracks(tmp_path / "t.json")
    assert names(tracks["Ninja"]) == NINJA_RAN
    ours = next(span for span in tracks["Commands"] if span["name"].endswith("part.c"))
    assert within(ours, named(tracks["Ninja"], NINJA_RAN[2]), slack=500_000)
    call = named(tracks["CMake configure"], "enable_language C")
    assert call["ts"] + call["dur"] < ours["ts"]


def test_a_cmake_target_counts_its_compiles_once(archway, tree, tmp_path):
    tree(PROJECT | {"archway.yaml": "targets: {demo: {kind: cmake, source: ., outputs: [app]}}"})
    archway("build", env={"ARCHWAY_CMAKE_PROFILE": 1})
    summary = archway("report", "--trace=.archway/t.json", "--json").json()
    events = read_journal(tmp_path / ".archway/journal.jsonl").where(nested=False)
    whole = sum(event.cpu_seconds for event in events.where(host=0))
    assert len(events) > len(events.where(host=0))
    assert summary["cpu_seconds"] == pytest.approx(whole)
    assert sum(row["cpu_seconds"] for row in summary["kinds"]) == pytest.approx(whole)

    tracks = trace_tracks(tmp_path / ".archway/t.json")
    assert names(tracks["Ninja"]) == NINJA_RAN
    configure = named(tracks["Build tools"] + tracks["Commands"], "configure demo")
    assert within(named(tracks["CMake configure"], "enable_language C"), configure)
    assert "up to date: cpu" in archway("build").stderr  # the profile is no part of its key
