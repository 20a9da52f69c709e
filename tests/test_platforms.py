"""Cross builds, run under qemu and Wine; remove_flags; --set."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.cross import ARM_ROOT, arm_toolkit, run_on_arm, wine_session
from support.projects import dynamic_entries, files_under, journal, output_of
from support.tools import toolkit_root

ARM, WINDOWS = Path("dist/linux-arm64"), Path("dist/windows-amd64")
SAY = "int printf(const char *, ...);\nint main(void) { printf(%s); }\n"


@pytest.fixture
def arm_gcc(tool):
    tool("qemu-aarch64")
    return tool("aarch64-linux-gnu-gcc")


@pytest.fixture
def mingw(tool):
    return tool("x86_64-w64-mingw32-gcc-posix")


def one_program(variants, **target):
    target = {"kind": "program", "sources": ["main.c"], **target}
    return json.dumps({"variants": variants, "targets": {"app": target}})


def commands(archway, *arguments, **options):
    return archway("build", "--dry-run", "--json", *arguments, **options).json()["commands"]


def test_arm_beside_this_machine(archway, tree, arm_gcc):
    files = {
        "archway.yaml": """
            flags: -m64 @more.rsp
            link_flags: -m64
            when: {arm64: {remove_flags: -m64}}
            variants:
              cpu: {}
              arm: {platform: linux-arm64}
              dotprod: {platform: linux-arm64, cpu: dotprod}
              clang: {platform: linux-arm64, env: {CC: clang, CXX: clang++}}
            targets:
              base: {kind: static, when: {amd64: {sources: x86.c}, arm64: {sources: arm.c}}}
              lib: {kind: shared, sources: lib.cpp, needs: base, output: lib/}
              app: {kind: program, sources: main.c, needs: lib}
        """,
        "more.rsp": "-m64\n'-DTEXT=\"a b\"'\n",
        "x86.c": "int level(void) { return __x86_64__ - 1; }\n",
        "arm.c": """
            #ifndef __ARM_FEATURE_DOTPROD
            #define __ARM_FEATURE_DOTPROD 0
            #endif
            int level(void) { return __aarch64__ + __ARM_FEATURE_DOTPROD; }
        """,
        "lib.cpp": """
            extern "C" int level();
            extern "C" int value() { try { throw level(); } catch (int n) { return n; } }
        """,
        "main.c": "int value(void);\n" + SAY % '"%s %d", TEXT, value()',
    }
    first, second = tree(files, "first"), tree(files, "second")
    archway("build", cwd=first, env={"CC": "gcc", "CXX": "g++"})
    assert output_of(first) == "a b 0"
    printed = [run_on_arm(first / ARM / name / "app") for name in ("arm", "dotprod", "clang")]
    assert printed == ["a b 1", "a b 2", "a b 1"]
    assert (first / "more.rsp").read_text() == files["more.rsp"]

    archway("build", cwd=second, env={"CC": "gcc", "CXX": "g++"})
    assert not journal(second).where(executed=True)
    tree({"more.rsp": "-m64 '-DTEXT=\"c\"'"}, "second")
    archway("build", "arm", cwd=second)
    assert run_on_arm(second / ARM / "arm/app") == "c 1"


def test_cuda_for_jetpack_and_arm_servers(
    archway, quick, tree, arm_gcc, nvcc12, device_code, tmp_path
):
    manifest = """
        remove_flags: -m64
        variants:
          jetpack_5: {cuda: 12, archs: 72, jetpack: 5}
          jetpack_6: {cuda: any, archs: 87, jetpack: 6}
          server: {cuda: 12, archs: 90, platform: linux-arm64}
        targets:
          kernels:
            kind: shared
            sources: [my src/k.cu]
            defines: ['TEXT="a b"']
            link: cuda
            cuda: {flags: ["-Xcompiler=-m64,-Wall"]}
          app: {kind: program, sources: main.c, needs: kernels}
    """
    kernel = """
        #include <cuda.h>
        #include <stdio.h>
        __global__ void fill(int *p) { *p = 1; }
        extern "C" void report() {
            fill<<<1, 1>>>(0);
            printf("%s %s %d", TEXT, cudaGetErrorName(cudaSuccess), cuInit(0));
        }
    """
    main = "void report(void);\nint main(void) { report(); }\n"
    root = tree({"archway.yaml": manifest, "my src/k.cu": kernel, "main.c": main}, "my project")
    archway.env["ARCHWAY_TOOLCHAINS"] = toolkit_root(nvcc12)
    messages = archway("build", cwd=root).stderr
    assert "it has no targets/aarch64-linux" in messages and "no targets/sbsa-linux" in messages
    assert "can't build jetpack_5" in archway("build", "--require-all", cwd=root, status=1).stderr

    toolkit = arm_toolkit(nvcc12, tmp_path / "my toolkit")
    archway.env["ARCHWAY_TOOLCHAINS"] = f"{toolkit_root(nvcc12)}:{toolkit}"
    archway("build", "--require-all", cwd=root)
    assert journal(root).levels().count("miss") >= 3 and "plain" not in journal(root).levels()
    index = json.loads((root / ARM / "variants.json").read_text())
    assert [variant.get("jetpack") for variant in index["variants"]] == [5, 6, None]
    for name, arch, target in [
        ("jetpack_5", "sm_72", "aarch64-linux"),
        ("jetpack_6", "sm_87", "aarch64-linux"),
        ("server", "sm_90", "sbsa-linux"),
    ]:
        folder = root / ARM / name
        assert set(device_code(folder / "libkernels.so")) == {arch}
        assert dynamic_entries(folder / "app", "RPATH") == ["$ORIGIN"]
        shutil.copy(toolkit / "targets" / target / "lib/stubs/libcuda.so", folder / "libcuda.so.1")
        assert run_on_arm(folder / "app") == f"a b {target} 34"


@pytest.mark.long
def test_relocatable_code_for_jetpack(archway, quick, tree, arm_gcc, nvcc12, device_code, tmp_path):
    files = {
        "archway.yaml": one_program(
            {"jet": {"cuda": "12", "archs": "87", "jetpack": "6"}}, sources=["*.cu"], rdc=True
        ),
        "twice.cu": "__device__ int twice(int x) { return 2 * x; }\n",
        "k.cu": "#include <stdio.h>\n__device__ int twice(int);\n"
        '__global__ void k(int *p) { *p = twice(*p); }\nint main() { printf("ok"); }\n',
    }
    root = tree(files, "project")
    archway("build", cwd=root, env={"ARCHWAY_TOOLCHAINS": arm_toolkit(nvcc12, tmp_path / "cuda")})
    assert run_on_arm(root / ARM / "jet/app") == "ok"
    assert "_Z5twicei" in device_code(root / ARM / "jet/app")["sm_87"]


WINDOWS_PROJECT = {
    "archway.yaml": """
        variants:
          win: {platform: windows-amd64, flags: -fopenmp}
        targets:
          base: {kind: static, sources: base.c}
          kernels: {kind: shared, sources: lib.cpp, needs: base, link: pthread}
          app: {kind: program, sources: main.cpp, needs: kernels, when: {windows: {link: ws2_32}}}
          tool: {kind: program, sources: tool.c, needs: kernels, output: renamed}
    """,
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(p CXX)
        add_executable(nested main.cpp)
        target_link_libraries(nested kernels ws2_32 pthread)
    """,
    "base.c": """
        int sum(void) {
            int total = 0;
            #pragma omp parallel for reduction(+ : total)
            for (int i = 0; i < 4; i++) total += i;
            return total;
        }
    """,
    "lib.cpp": """
        #include <pthread.h>
        #include <stdexcept>
        extern "C" int sum();
        extern "C" int value() { return pthread_self() ? sum() : 0; }
        void fail() { throw std::runtime_error("thrown"); }
    """,
    "main.cpp": """
        #include <pthread.h>
        #include <stdexcept>
        #include <stdio.h>
        extern "C" int value();
        extern "C" unsigned short htons(unsigned short);
        void fail();
        int main() {
            try { fail(); } catch (const std::runtime_error &e) { printf("%s ", e.what()); }
            printf("%d %d %d", value(), htons(1), !!pthread_self());
        }
    """,
    "tool.c": "int value(void);\n" + SAY % '"%d", value()',
}


def test_windows_files_need_only_windows(archway, tree, mingw, new_archway):
    first, second = tree(WINDOWS_PROJECT, "first"), tree(WINDOWS_PROJECT, "second")
    archway("build", cwd=first)
    folder = first / WINDOWS / "win"
    names = ["app.exe", "kernels.dll", "libbase.a", "libkernels.dll.a", "renamed.exe"]
    assert files_under(folder) == names
    imports = archway.plain("x86_64-w64-mingw32-objdump", "-p", *folder.glob("*.[ed][xl][el]"))
    assert {name.lower() for name in re.findall(r"DLL Name: (.*)", imports.stdout)} == {
        "kernel32.dll",
        "kernels.dll",
        "msvcrt.dll",
        "ws2_32.dll",
    }
    archway.plain(mingw, "tool.c", f"-L{folder}", "-lkernels", "-o", "outside.exe", cwd=first)

    archway("build", cwd=second)
    assert not journal(second).where(executed=True)
    assert files_under(second / WINDOWS / "win") == names
    archway("clean", cwd=second)
    assert not (second / "dist").exists()
    archway("build", cwd=second, env={"ARCHWAY_DISABLE": "1"})
    for name in "kernels.dll", "libkernels.dll.a", "app.exe":
        assert (second / WINDOWS / "win" / name).read_bytes() == (folder / name).read_bytes(), name


def test_windows_programs_run(archway, tree, mingw, tool, tmp_path):
    tool("wine")
    folder = tree(WINDOWS_PROJECT, "project") / WINDOWS / "win"
    nested = "targets.nested={kind: cmake, needs: kernels, outputs: [nested.exe]}"
    archway("build", "--set", nested, cwd="project")
    with wine_session(tmp_path / "wine") as run:
        assert run(folder / "app.exe") == run(folder / "nested.exe") == "thrown 6 256 1"
        assert run(folder / "renamed.exe") == "6"


def test_variants_for_another_host_are_skipped_even_when_all_are_required(archway, tree):
    variants = {
        "cpu": {},
        "metal": {"metal": "any", "platform": "darwin-arm64"},
        "here": {"metal": "any"},
        "cuda": {"cuda": "12", "archs": "80", "platform": "windows-amd64"},
        "rocm": {"rocm": "any", "archs": "gfx1030", "platform": "windows-amd64"},
    }
    tree({"archway.yaml": one_program(variants), "main.c": SAY % '"ok"'})
    report = archway("build", "--require-all", "--json").json()
    assert {v["name"]: v.get("reason") for v in report["variants"]} == {
        "cpu": None,
        "metal": "it is for darwin-arm64, and this machine is linux-amd64",
        "here": "Metal needs a Mac, and this machine is linux-amd64",
        "cuda": "CUDA for Windows needs MSVC, on a Windows machine",
        "rocm": "ROCm for windows-amd64 can only be built on such a machine",
    }


def test_choosing_the_cross_compiler(archway, tree, arm_gcc, tmp_path):
    script = f'#!/bin/sh\nexec {arm_gcc} "$@"\n'
    bootlin = "sdk/bin/aarch64-buildroot-linux-gnu-gcc"
    tree({"archway.yaml": one_program({"arm": {"platform": "linux-arm64"}}), "main.c": SAY % '""'})
    tree({bootlin: script, "mine": script})
    for env, expected in [
        ({"CC": "clang"}, arm_gcc),
        ({"ARCHWAY_TOOLCHAINS": tmp_path / "sdk"}, tmp_path / bootlin),
        ({"CC": tmp_path / bootlin}, tmp_path / bootlin),
        ({"CC_FOR_linux_arm64": tmp_path / "mine"}, tmp_path / "mine"),
    ]:
        assert commands(archway, env=env)[0][0] == str(expected)

    wrong = archway("build", "--set", "env.CC=gcc", status=1).stderr
    assert "arm is for linux-arm64, but /usr/bin/gcc builds for x86_64-linux-gnu" in wrong
    assert "no such program" in archway("build", "--set", "env.CC=gccc", status=1).stderr
    absent = "there is no C compiler for linux-arm64; install g++-aarch64-linux-gnu"
    assert f"skipping arm: {absent}" in archway("build", env={"PATH": tmp_path}).stderr
    assert absent in archway("build", "--require-all", env={"PATH": tmp_path}, status=1).stderr


def test_a_sysroot_gives_headers_and_libraries(archway, tree, arm_gcc):
    variants = {"arm": {"platform": "linux-arm64", "sysroot": "board"}}
    main = "#include <board.h>\n" + SAY % '"%d", board()'
    root = tree({"archway.yaml": one_program(variants, link=["board"]), "main.c": main})
    assert "its sysroot, board, is missing" in archway("build").stderr

    tree({"board/usr/include/board.h": "int board(void);", "b.c": "int board() { return 3; }"})
    (root / "board/usr/lib").mkdir()
    (root / "board" / ARM_ROOT[1:]).symlink_to(ARM_ROOT)
    archway.plain(arm_gcc, "-c", "b.c")
    archway.plain("ar", "rcs", "board/usr/lib/libboard.a", "b.o")
    archway("build")
    assert run_on_arm(root / ARM / "arm/app") == "3"


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"jetpack": "6.1"}, "write its first number alone"),
        ({"jetpack": "4"}, "no JetPack release"),
        ({"jetpack": "6", "platform": "linux-amd64"}, "JetPack doesn't run on linux-amd64"),
        ({"jetpack": "6", "cuda": "13", "archs": "87"}, "JetPack 6 can't run CUDA 13"),
        ({"jetpack": "6", "cpu": "avx2"}, "avx2 is an amd64 feature"),
    ],
)
def test_jetpack_mistakes(archway, tree, variant, message):
    tree({"archway.yaml": one_program({"v": variant}), "main.c": ""})
    assert message in archway("build", status=2).stderr


def test_a_nested_build_loses_the_flag_in_its_probes_too(archway, tree, arm_gcc, tool):
    files = {
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.20)
            set(CMAKE_C_FLAGS -m64)
            project(p C)
            set(CMAKE_C_USE_RESPONSE_FILE_FOR_LIBRARIES ON)
            add_executable(app main.c)
            target_link_libraries(app -m64)
        """,
        "main.c": SAY % '"arm"',
    }
    root = tree(files)
    configure = [tool("cmake"), "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_C_COMPILER={arm_gcc}"]
    assert "-m64" in archway("run", "--", *configure, "-Bplain", status=1).stderr
    archway.env["ARCHWAY_REMOVE_FLAGS"] = "-m64"
    archway("run", "--", *configure, "-Bbuild")
    archway("run", "--", "cmake", "--build", "build")
    assert run_on_arm(root / "build/app") == "arm"
    assert any("-m64" in path.read_text() for path in root.glob("build/**/*.rsp"))


def test_the_launcher_takes_the_flag_out_of_nvccs_lists_and_files(
    archway, quick, tree, arm_gcc, nvcc12
):
    source = '__global__ void k() {}\nstatic_assert(A + B + C == 6 && sizeof(TYPE) == 8, "");\n'
    options = '-Xcompiler "-m64 -DA=1" -DTYPE="long long" --options-file inner'
    root = tree({"k.cu": source, "options": options, "inner": "-Xcompiler=-m64,-DB=2"})
    command = [nvcc12, "-ccbin", "aarch64-linux-gnu-g++", "-target-dir", "x86_64-linux", "-c"]
    command += ["k.cu", "-optf", "options", "-Xcompiler", ',"-m64","-DC=3"']
    archway.env["NVCC_APPEND_FLAGS"] = "-Xcompiler -m64"
    assert "-m64" in archway(*command, status=1).stderr
    archway.env["ARCHWAY_REMOVE_FLAGS"] = "-m6?"
    assert archway(*command).events.levels() == ["miss"]
    assert archway(*command).events.levels() == ["object"]
    assert "AArch64" in archway.plain("readelf", "-h", root / "k.o").stdout


OVERRIDDEN = """
    x-shared: &shared [LEVEL=1]
    version: 1
    variants:
      a.1: &first {defines: [WHO=1], cpu: avx2}
      b: *first
    targets:
      app: {kind: program, sources: [main.c], defines: *shared}
"""


@pytest.mark.parametrize(
    ("changes", "first", "second"),
    [
        (["variants.a.1.defines=WHO=2"], "-DWHO=2 -DLEVEL=1 -mavx2", "-DWHO=1 -DLEVEL=1 -mavx2"),
        (["variants.b.cpu="], "-DWHO=1 -DLEVEL=1 -mavx2", "-DWHO=1 -DLEVEL=1"),
        (["x-shared=[L=2, M]", "variants.b={}"], "-DWHO=1 -DL=2 -DM -mavx2", "-DL=2 -DM"),
        (
            ["version=3", "version=1.10#x", "defines.V=${version}", "variants={c: {}, d: {}}"],
            "-DV=1.10#x -DLEVEL=1",
            "-DV=1.10#x -DLEVEL=1",
        ),
    ],
)
def test_set_overrides_a_value(archway, tree, changes, first, second):
    tree({"archway.yaml": OVERRIDDEN, "main.c": ""})
    planned = commands(archway, *(word for change in changes for word in ("--set", change)))
    compiles = sorted((c for c in planned if "-c" in c), key=lambda command: command[-1])
    flags = [" ".join(w for w in command if w.startswith(("-D", "-mavx2"))) for command in compiles]
    assert flags == [first, second]


def test_set_reaches_the_outputs_and_lasts_one_build(archway, tree):
    manifest = (
        "version: 1\ntargets: {app: {kind: program, sources: main.c, defines: 'V=${version}'}}"
    )
    root = tree({"archway.yaml": manifest, "main.c": SAY % '"%d", V'})
    archway("build", "--set=version=2", "--set", "variants.cpu.cpu=sse3")
    index = json.loads((root / "dist/linux-amd64/variants.json").read_text())
    assert (output_of(root), index["project_version"]) == ("2", "2")
    assert index["variants"][0]["cpu"] == ["sse3"]
    archway("build")
    assert output_of(root) == "1"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("version", '--set takes KEY=VALUE, not "version"'),
        ("a..b=1", "--set takes KEY=VALUE"),
        ("verison=2", '--set: unknown key "verison"\n  did you mean "version"?'),
        ("targets.apq.flags=-g", 'has no "apq" there\n  did you mean "app"?'),
        ("x-shraed=1", 'did you mean "x-shared"?'),
        ("variants.b.flags=", 'has no "flags" there'),
        ("variants.b.defines.WHO=3", '"variants.b.defines" isn\'t a mapping'),
        ("variants.b.cpu=[avx2, axv]", '--set: unknown CPU feature "axv"'),
        ("variants.b.cpu=[avx2", "--set variants.b.cpu: "),
    ],
)
def test_set_mistakes(archway, tree, change, message):
    root = tree({"archway.yaml": OVERRIDDEN, "main.c": ""})
    assert message in archway("build", "--set", change, status=2).stderr
    assert sorted(os.listdir(root)) == ["archway.yaml", "main.c"]
