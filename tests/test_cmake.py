"""`kind: cmake`."""

import os

import pytest

from support import tools
from support.projects import PLATFORM, dynamic_entries, files_under, journal, output_of

PROJECT = {
    "src/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(demo C)
        include(../cmake/extra.cmake)
        set(CMAKE_C_FLAGS -Wall)
        file(GLOB parts parts/*.c)
        add_library(parts SHARED ${parts})
        set_target_properties(parts PROPERTIES VERSION 2.1 SOVERSION 2)
        add_executable(app main.c)
        target_compile_definitions(app PRIVATE OPTION=${OPTION} EXTRA=${EXTRA})
        target_link_libraries(app parts)
        file(WRITE ${CMAKE_SOURCE_DIR}/configured.txt "")
    """,
    "src/parts/a.c": "int part(void) { return 1; }",
    "src/main.c": """
        #include <stdio.h>
        #include "../outside.h"
        #ifndef __AVX__
        #define __AVX__ 0
        #endif
        int part(void);
        int main(void) { printf("%d %d %d %d %d", part(), OPTION, EXTRA, OUTSIDE, __AVX__); }
    """,
    "cmake/extra.cmake": "set(EXTRA 1)",
    "outside.h": "#define OUTSIDE 1",
    "archway.yaml": """
        variants: {cpu: {}, same: {}, avx: {cpu: avx}}
        targets:
          demo: {kind: cmake, source: src, options: {OPTION: 1}, outputs: [app, "**/libparts.so"]}
    """,
}


def compiles(result):
    return {level: count for level, count in result.json()["compiles"].items() if count}


def test_variants_share_one_slot_and_one_cache(archway, tree, tmp_path):
    tree(PROJECT, "a b")
    root = tmp_path / "a b"
    archway("build", "-j1", "cpu", "avx", cwd=root)
    assert files_under(root / "src") == ["CMakeLists.txt", "main.c", "parts/a.c"]
    assert files_under(root / PLATFORM / "cpu") == ["app", "libparts.so", "libparts.so.2"]

    events = journal(root)
    assert sorted(e.variant for e in events.where(kind="compile", nested=False)) == [
        *["avx"] * 2,
        *["cpu"] * 2,
    ]
    spans = sorted(
        (e.start, e.start + e.wall_seconds)
        for e in events.where(executed=True)
        if e.kind in ("compile", "link")
    )
    assert len(spans) == 8 and all(a[1] <= b[0] + 0.001 for a, b in zip(spans, spans[1:]))

    assert compiles(archway("build", "--json", cwd=root)) == {"object": 2}
    archway.plain("rm", "-r", root / ".archway")
    assert (output_of(root), output_of(root, "avx")) == ("1 1 1 1 0", "1 1 1 1 1")


def test_it_builds_again_after_any_change(archway, tree, tmp_path):
    tree(PROJECT)

    def after(files):
        tree(files)
        archway("build", "cpu")
        assert "up to date: " in archway("build", "cpu").stderr
        return output_of(tmp_path)

    assert after({}) == "1 1 1 1 0"
    tree({"notes.txt": "", "src/build/CMakeCache.txt": ""})
    assert "up to date: " in archway("build", "cpu").stderr
    (tmp_path / "src/parts/a.c").unlink()
    assert after({"src/parts/b.c": "int part(void) { return 2; }"}) == "2 1 1 1 0"
    assert after({"cmake/extra.cmake": "set(EXTRA 2)"}) == "2 1 2 1 0"
    assert after({"outside.h": "#define OUTSIDE 2"}) == "2 1 2 2 0"

    # Ninja alone would miss these: the files are older than what was built from them.
    tree({"outside.h": "#define OUTSIDE 3"})
    os.utime(tmp_path / "outside.h", (1, 1))
    assert after({}) == "2 1 2 3 0"
    tree({"src/parts/b.c": "int part(void) { return 3; }"})
    os.utime(tmp_path / "src/parts/b.c", (1, 1))
    assert after({}) == "3 1 2 3 0"

    # CMake alone would keep an option that is no longer given.
    lists = PROJECT["src/CMakeLists.txt"].replace(
        "file(GLOB", 'set(OPTION 5 CACHE STRING "")\nfile(GLOB'
    )
    manifest = PROJECT["archway.yaml"].replace("options: {OPTION: 1},", "")
    assert after({"src/CMakeLists.txt": lists, "archway.yaml": manifest}) == "3 5 2 3 0"


def test_a_failure_names_the_real_file_and_native_flags_are_refused(archway, tree, tmp_path):
    tree(PROJECT | {"src/parts/a.c": "int part(void) { return nothing; }"})
    message = archway("build", "cpu", status=1).stderr
    assert f"\n{tmp_path}/src/parts/a.c:1:" in message and "nothing" in message

    lists = PROJECT["src/CMakeLists.txt"].replace("-Wall", "-march=native")
    tree(PROJECT | {"src/CMakeLists.txt": lists})
    assert "would tie the variant cpu to the machine" in archway("build", "cpu", status=1).stderr


def test_stages_install_and_needed_targets(archway, tree, tmp_path):
    lists = """
        cmake_minimum_required(VERSION 3.18)
        project(demo C)
        add_custom_target(heavy COMMAND sh -c "echo '#define N 4' > n.h" VERBATIM)
        add_executable(app main.c)
        add_executable(unwanted EXCLUDE_FROM_ALL broken.c)
        target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
        target_link_libraries(app base)
        install(TARGETS app DESTINATION bin)
    """
    manifest = """
        targets:
          base: {kind: shared, sources: base.c, output: lib/}
          demo: {kind: cmake, source: src, needs: base, stages: [heavy, [app], install],
                 outputs: ["${out}/**", {app: uninstalled}]}
    """
    main = """
        #include <stdio.h>
        #include "n.h"
        int base(void);
        int main(void) { printf("%d", N + base()); }
    """
    tree({"archway.yaml": manifest, "src/CMakeLists.txt": lists, "src/broken.c": "?"})
    tree({"src/main.c": main, "base.c": "int base(void) { return 1; }"})
    archway("build")
    assert files_under(tmp_path / PLATFORM / "cpu") == ["bin/app", "lib/libbase.so", "uninstalled"]
    assert (
        output_of(tmp_path, program="bin/app") == "5" == output_of(tmp_path, program="uninstalled")
    )
    assert dynamic_entries(tmp_path / PLATFORM / "cpu/uninstalled", "RPATH") == [
        "$ORIGIN:$ORIGIN/lib"
    ]


def cuda_project(archs, module="", settings=""):
    return {
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.18)
            project(demo CUDA)
            include(module.cmake)
            add_library(k SHARED k.cu)
        """,
        "module.cmake": module,
        "k.cu": "#ifndef __AVX__\n#error\n#endif\n__global__ void k(int *p) { *p = 1; }\n",
        "archway.yaml": f"""
            variants: {{gpu: {{cuda: any, archs: {archs}, cpu: avx}}}}
            targets: {{demo: {{kind: cmake, outputs: libk.so, {settings}}}}}
        """,
    }


def test_a_module_that_replaces_the_list_is_reported(
    archway, quick, tree, nvcc12, device_code, tmp_path
):
    archway.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(nvcc12)
    library = tmp_path / PLATFORM / "gpu/libk.so"
    tree(cuda_project("60 80-virtual"))
    archway("build")
    assert set(device_code(library)) == {"sm_60", "compute_80"}

    tree({"module.cmake": "set(CMAKE_CUDA_ARCHITECTURES 60)"})
    report = "the variant gpu has: 60 80-virtual\n  this compile has: 60+PTX\n"
    message = archway("build", status=1).stderr
    assert f"changed the architectures of {tmp_path}/k.cu\n  {report}" in message
    assert set(device_code(library)) == {"sm_60", "compute_80"}


@pytest.mark.long
def test_other_lists_can_be_allowed(archway, quick, tree, nvcc, device_code, tmp_path):
    archway.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(nvcc)
    library = tmp_path / PLATFORM / "gpu/libk.so"
    for archs, settings in [("80", ""), ("80 86", "own_archs: true")]:
        tree(cuda_project(archs, "set(CMAKE_CUDA_ARCHITECTURES 80)", settings))
        assert archway("build").stderr.count("this compile has: 80+PTX\n") == 1
        assert set(device_code(library)) == {"sm_80", "compute_80"}


@pytest.mark.parametrize(
    ("archs", "module", "expected"),
    [
        ("80 90a 90+PTX", "", "'-DCMAKE_CUDA_ARCHITECTURES=80-real;90;90a-real'"),
        ("80 86(80)", "CUDA_ARCH_NAME", "-DCUDA_ARCH_NAME=Manual '-DCUDA_ARCH_BIN=80 86(80)'"),
        ("80 86(80)", "", "CMAKE_CUDA_ARCHITECTURES has no word for 86(80)"),
        ("90a", "CUDA_ARCH_NAME", "CUDA_ARCH_BIN would read 90a as 90"),
    ],
)
def test_the_list_is_translated_or_refused(archway, quick, tree, nvcc, archs, module, expected):
    archway.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(nvcc)
    tree(cuda_project(archs) | {"cmake/cuda.cmake": module})
    result = archway("build", "--dry-run", status=0 if "-D" in expected else 2)
    assert expected in result.stdout + result.stderr


@pytest.mark.long
def test_hip_gets_its_compiler_and_list(archway, tree, hip_clang, tmp_path):
    lists = """
        cmake_minimum_required(VERSION 3.21)
        project(demo CXX HIP)
        add_library(k SHARED k.hip)
    """
    manifest = """
        variants: {amd: {rocm: any, archs: "gfx900 gfx90a:xnack-"}}
        targets:
          demo: {kind: cmake, outputs: libk.so,
                 options: {CMAKE_HIP_COMPILER_ROCM_ROOT: "${root}/rocm"}}
    """
    # A stand-in: Debian's CMake can't load the file of Debian's HIP.
    config = """
        add_library(hip-lang::device INTERFACE IMPORTED)
        target_link_libraries(hip-lang::device INTERFACE amdhip64)
        set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
    """
    tree({"rocm/lib/cmake/hip-lang/hip-lang-config.cmake": config})
    kernel = "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = 1; }\n"
    tree({"archway.yaml": manifest, "CMakeLists.txt": lists, "k.hip": kernel})
    archway("build", "amd")
    archway("inspect", tmp_path / PLATFORM / "amd/libk.so", "--require", "gfx900 gfx90a:xnack-")
    tree({"CMakeLists.txt": lists + "set_property(TARGET k PROPERTY HIP_ARCHITECTURES gfx900)"})
    assert "this compile has: gfx900\n" in archway("build", status=1).stderr
