"""examples/choosing: both libraries from C, Go and Python, on examples/runners."""

import shutil
import sys
from pathlib import Path

import pytest

from support import REPOSITORY
from support.installed import install_library
from support.projects import files_under

EXAMPLES = REPOSITORY / "examples/choosing"
HAS_AVX2 = {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split())
BEST, DEVICE = ("cpu_avx2", "CPU with AVX2") if HAS_AVX2 else ("cpu", "CPU")
# As in docs/payloads.md.
EMBEDDING_TARGET = """
  embed:
    kind: command
    per: platform
    payloads: ${work}/payloads
    run: [cc, embed.c, "-I${work}/payloads", -larchway-select, -larchway-unpack, -o, "${out}/embed"]
    inputs: [embed.c]
    outputs: [embed]
"""


@pytest.fixture(scope="module")
def root(new_archway, tmp_path_factory):
    """Holds the installed libraries, and the built and packed CPU variants."""
    root = tmp_path_factory.mktemp("choosing")
    archway = new_archway(root)
    for name in "select", "unpack":
        install_library(archway, name, root / "prefix")
    outputs = shutil.ignore_patterns("dist", ".archway")
    shutil.copytree(REPOSITORY / "examples/runners", root, ignore=outputs, dirs_exist_ok=True)
    shutil.copy(EXAMPLES / "embed.c", root)
    with open(root / "archway.yaml", "a") as manifest:
        manifest.write(EMBEDDING_TARGET)
    paths = dict.fromkeys(["LIBRARY_PATH", "LD_LIBRARY_PATH"], root / "prefix/lib")
    archway("build", "--skip=cuda", env=paths | {"CPATH": root / "prefix/include"})
    archway("package", "--format=payload")
    archway.close()
    return root


@pytest.fixture
def installed(archway, tool, root):
    tool("pkg-config")
    archway.env["PKG_CONFIG_PATH"] = root / "prefix/lib/pkgconfig"
    archway.env["LD_LIBRARY_PATH"] = root / "prefix/lib"


def check_loader(archway, root, *command):
    assert archway.plain(*command, root / "dist").stdout == f"{DEVICE}: the sum is 10\n"
    forced = archway.plain(*command, root / "dist", env={"ARCHWAY_VARIANT": "cpu"})
    assert forced.stdout == "CPU: the sum is 10\n"
    failed = archway.plain(*command, "nowhere", status=1)
    assert "nowhere" in failed.stderr and "Traceback" not in failed.stderr


def check_embedder(archway, program):
    place = archway.env["ARCHWAY_UNPACK_DIR"] = archway.cwd / "unpacked"
    lines = archway.plain(program).stdout.splitlines()
    assert lines[0] == f"running on {DEVICE}" and [line[-2:] for line in lines[1:]] == ["ok"] * 3
    [folder] = place.glob(f"runners-payloads-*/{BEST}-*")
    assert files_under(folder) == [f"{BEST}/libkernels.so", f"{BEST}/runner"]
    assert "running on CPU\n" in archway.plain(program, env={"ARCHWAY_VARIANT": "cpu"}).stdout
    assert "absent" in archway.plain(program, env={"ARCHWAY_VARIANT": "absent"}, status=1).stderr
    (archway.cwd / "file").touch()
    failed = archway.plain(program, env={"ARCHWAY_UNPACK_DIR": "file"}, status=1)
    assert f"can't unpack {BEST} in file" in failed.stderr


def test_c_opens_the_best_back_end(archway, root, installed):
    flags = archway.plain("pkg-config", "--cflags", "--libs", "archway-select").stdout.split()
    archway.plain("cc", "-Wall", "-Wextra", "-Werror", EXAMPLES / "load.c", *flags, "-ldl")
    check_loader(archway, root, "./a.out")


def test_python_opens_the_best_back_end(archway, root, installed):
    check_loader(archway, root, sys.executable, EXAMPLES / "load.py")


def test_c_runs_the_best_embedded_variant(archway, root):
    check_embedder(archway, root / "dist/linux-amd64/embed")


def test_go_runs_the_best_embedded_variant(archway, go, root, installed, tmp_path):
    shutil.copytree(EXAMPLES / "go", tmp_path / "go", ignore=shutil.ignore_patterns("payloads"))
    shutil.copytree(root / "dist/packages/payloads/linux-amd64", tmp_path / "go/payloads")
    archway.plain(go, "build", "-buildvcs=false", "-o", "../main", cwd="go")
    shutil.rmtree(tmp_path / "go")
    check_embedder(archway, "./main")
