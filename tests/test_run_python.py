"""Python packages under `archway run`: a second build hits, whatever random folders it gets."""

import importlib.util
import io
import os
import shutil
import sys
import tarfile
import zipfile

import pytest

from support import tools
from support.runs import run, served

WHEELS = tools.TOOLS_FOLDER / "wheels"
PIP_WHEEL = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "-w", "dist"]

# Its header lies in the isolated environment, as those of torch, numpy and pybind11 do.
HEADERS_WHEEL = {
    "demo_headers/__init__.py": "import os\nFOLDER = os.path.dirname(__file__)\n",
    "demo_headers/answer.h": "static const char *header(void) { return __FILE__; }\n",
    "demo_headers-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: demo-headers\nVersion: 1\n",
    "demo_headers-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    "demo_headers-1.dist-info/RECORD": "",
}
SOURCE = '#include "answer.h"\nconst char *where(int n) { return n ? header() : __FILE__; }\n'
PYPROJECT = """\
[build-system]
requires = ["{}", "demo-headers"]
build-backend = "{}"
[project]
name = "demo"
version = "1"
"""
PROJECTS = {
    "setuptools": {
        "pyproject.toml": PYPROJECT.format("setuptools", "setuptools.build_meta"),
        "demo.c": SOURCE,
        "setup.py": """\
import os, demo_headers, setuptools
folders = [demo_headers.FOLDER, os.path.abspath("include")]
setuptools.setup(ext_modules=[setuptools.Extension("demo", ["demo.c"], include_dirs=folders)])
""",
    },
    "scikit-build-core": {
        "pyproject.toml": PYPROJECT.format("scikit-build-core", "scikit_build_core.build"),
        "demo.c": SOURCE,
        "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.18)
project(demo C)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import demo_headers as d; print(d.FOLDER, end='')"
                OUTPUT_VARIABLE headers)
configure_file(demo.c generated.c)
add_library(demo MODULE demo.c)
add_library(generated MODULE ${CMAKE_BINARY_DIR}/generated.c)
set_property(TARGET demo generated PROPERTY INCLUDE_DIRECTORIES ${headers} ${CMAKE_BINARY_DIR})
set_property(TARGET demo generated PROPERTY COMPILE_OPTIONS -g)
install(TARGETS demo generated DESTINATION .)
""",
    },
}
COMPILES = {"setuptools": 1, "scikit-build-core": 2}


@pytest.fixture
def index(archway, tmp_path):
    """A folder that stands in for the package index."""
    if not list(WHEELS.glob("scikit_build_core-*.whl")):
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"no build back ends in {WHEELS}: scripts/test downloads them")
    folder = shutil.copytree(WHEELS, tmp_path / "index")
    with zipfile.ZipFile(folder / "demo_headers-1-py3-none-any.whl", "w") as wheel:
        for name, text in HEADERS_WHEEL.items():
            wheel.writestr(name, text)
    (tmp_path / "temporary").mkdir()
    archway.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder, "PIP_COMPILE": "0"}
    archway.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": folder, "UV_PYTHON": sys.executable}
    archway.env |= {"TMPDIR": tmp_path / "temporary", "HOME": archway.home}
    return folder


def add_sdist(index, backend):
    files = PROJECTS[backend] | {"PKG-INFO": "Metadata-Version: 2.1\nName: demo\nVersion: 1\n"}
    with tarfile.open(index / "demo-1.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"demo-1/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return index / "demo-1.tar.gz"


def libraries(folder):
    for path in folder.glob("dist/*.whl"):
        with zipfile.ZipFile(path) as wheel:
            wheel.extractall(folder / "dist")
    return {path.name: path.read_bytes() for path in folder.glob("dist/*.so")}


def build_twice(archway, folders, command, compiles):
    built = []
    for folder, level in zip(folders, ("miss", "object")):
        folder.mkdir(exist_ok=True)
        env = {"UV_CACHE_DIR": folder.parent / f"uv-{level}"}
        summary = run(archway, *command, cwd=folder, env=env)
        assert served(summary) == {level: compiles}, summary.stderr
        built.append(libraries(folder))
        for name in ("build", "dist"):
            shutil.rmtree(folder / name, ignore_errors=True)
    assert built[0] and built[0] == built[1]


# The test after it has pip with setuptools.
@pytest.mark.parametrize(
    "backend", [pytest.param("setuptools", marks=pytest.mark.long), "scikit-build-core"]
)
def test_pip_wheel_twice_with_isolation(archway, index, tree, backend):
    folders = [tree(PROJECTS[backend], name) for name in ("first", "second")]
    build_twice(archway, folders, [*PIP_WHEEL, "."], COMPILES[backend])


def test_pip_wheel_of_a_name_from_the_home_folder(archway, index):
    add_sdist(index, "setuptools")
    build_twice(archway, [archway.home] * 2, [*PIP_WHEEL, "demo"], 1)


@pytest.mark.parametrize(
    "backend", ["setuptools", pytest.param("scikit-build-core", marks=pytest.mark.long)]
)
def test_uv_build_twice(archway, index, tree, uv, backend):
    folders = [tree(PROJECTS[backend], name) for name in ("first", "second")]
    build_twice(archway, folders, [uv, "build", "--no-index"], COMPILES[backend])


@pytest.mark.parametrize("by_name", [True, pytest.param(False, marks=pytest.mark.long)])
def test_uv_installs_an_sdist_twice(archway, index, tmp_path, uv, by_name):
    sdist = add_sdist(index, "setuptools")
    command = [uv, "pip", "install", "--no-index", "--target", "dist", "demo" if by_name else sdist]
    build_twice(archway, [tmp_path / "first", tmp_path / "second"], command, 1)


@pytest.mark.long
def test_pip_wheel_of_an_archive_twice(archway, index, tmp_path):
    command = [*PIP_WHEEL, add_sdist(index, "scikit-build-core")]
    build_twice(archway, [tmp_path / "first", tmp_path / "second"], command, 2)


@pytest.mark.long
def test_editable_install_twice(archway, index, tree, uv):
    command = [uv, "pip", "install", "--no-index", "--target", "dist", "-e", "."]
    for name, level in (("first", "miss"), ("second", "object")):
        assert served(run(archway, *command, cwd=tree(PROJECTS["setuptools"], name))) == {level: 1}


@pytest.mark.long
def test_python_build_twice(archway, index, tree):
    pytest.importorskip("build.env")
    folders = [tree(PROJECTS["setuptools"], name) for name in ("first", "second")]
    build_twice(archway, folders, [sys.executable, "-m", "build"], 1)


TORCH_EXTENSION = {
    "setup.py": """
        from setuptools import setup
        from torch.utils.cpp_extension import BuildExtension, CUDAExtension
        extension = CUDAExtension("demo", ["binding.cpp", "kernel.cu"])
        setup(name="demo", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
    """,
    "binding.cpp": """
        #include <pybind11/pybind11.h>
        int answer();
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("answer", &answer); }
    """,
    "kernel.cu": """
        __global__ void twice(float *x) { x[threadIdx.x] *= 2; }
        int answer() { return 42; }
    """,
}


@pytest.mark.long
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch isn't installed")
def test_pytorch_extension_twice(archway, tree, nvcc):
    archway.env |= {"CUDA_HOME": tools.toolkit_root(nvcc), "TORCH_CUDA_ARCH_LIST": "8.0"}
    folders = [tree(TORCH_EXTENSION, name) for name in ("first", "second")]
    for folder, level in zip(folders, ("miss", "object")):
        summary = run(archway, *PIP_WHEEL, "--no-index", "--no-build-isolation", ".", cwd=folder)
        assert served(summary) == {level: 2}, summary.stderr
    assert libraries(folders[1])
    use = "import torch, demo; print(demo.answer())"
    assert archway.plain(sys.executable, "-c", use, cwd=folders[1] / "dist").stdout == "42\n"
