"""`archway links`: a folder of compiler-named links, as ccache users keep."""

import os
import shutil

import pytest


def test_links_on_path_cache_a_plain_make(archway, tree, tmp_path):
    tree({"a.c": "int a;\n"})
    assert {"cc", "gcc", "g++"} <= set(archway("links", "links").stdout.split())
    env = {"PATH": f"{tmp_path / 'links'}:{os.environ['PATH']}"}
    for level in ("miss", "object"):
        assert archway.plain("make", "-B", "a.o", env=env).events.levels() == [level]


def test_only_compilers_get_a_link(archway, tree, tmp_path):
    compilers = "aarch64-linux-gnu-g++-12 c++ clang++-17 nvcc x86_64-conda-linux-gnu-cc"
    compilers += " x86_64-w64-mingw32-gcc-posix"
    others = (
        "c++filt cc1 ccache clang-format clang-tidy-14 gcc-ar-12 protoc-gen-cc xgcc nvcc.profile"
    )
    tree(dict.fromkeys(f"{compilers} {others}".split(), "#!/bin/sh\n"), "bin")
    tree({"gcc": "not a program"}, "bin")
    for _ in range(2):
        archway("links", "links", env={"PATH": f"{tmp_path / 'links'}:{tmp_path / 'bin'}"})
        assert sorted(os.listdir(tmp_path / "links")) == compilers.split()


@pytest.mark.parametrize("make", [shutil.copy, os.symlink])
def test_a_real_compiler_is_never_replaced(archway, tmp_path, make):
    (tmp_path / "bin").mkdir()
    make(shutil.which("gcc"), tmp_path / "bin/gcc")
    assert "bin/gcc exists" in archway("links", "bin", "cc", "gcc", status=1).stderr
    assert os.listdir(tmp_path / "bin") == ["gcc"]
    assert (tmp_path / "bin/gcc").resolve() != archway.path.resolve()


@pytest.mark.parametrize("arguments", [[], ["links", "ls"], ["links", "../gcc"]])
def test_wrong_usage(archway, tmp_path, arguments):
    archway("links", *arguments, status=2)
    assert not os.listdir(tmp_path)
