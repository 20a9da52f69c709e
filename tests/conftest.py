"""Fixtures for the end-to-end tests. docs/contributing.md lists them."""

import os
import signal

import pytest

from support import REPOSITORY, Archway, device, hip, tools, write_tree
from support.program import program_path

pytest_plugins = ["support.team"]


def pytest_configure():
    # A shell starts background jobs with SIGINT ignored, which Archway would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked long")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(scope="session")
def tool():
    """tool("cmake") is its path. A missing tool fails the test in CI and skips it elsewhere."""

    def require(name):
        path = tools.find(name)
        if not path and os.environ.get("CI", "").lower() in ("true", "1"):
            pytest.fail(tools.missing_message(name), pytrace=False)
        return path or pytest.skip(tools.missing_message(name))

    return require


def _tool_fixture(fixture_name, name):
    return pytest.fixture(lambda tool: tool(name), scope="session", name=fixture_name)


_nvcc = _tool_fixture("nvcc", "nvcc-13.0")
_nvcc12 = _tool_fixture("nvcc12", "nvcc-12.4")
_clang = _tool_fixture("clang", "clang")
_ccache = _tool_fixture("ccache", "ccache")
_sccache = _tool_fixture("sccache", "sccache")
_ninja = _tool_fixture("ninja", "ninja-1.13")
_make = _tool_fixture("make", "make-4.4")
_uv = _tool_fixture("uv", "uv")
_cuobjdump = _tool_fixture("cuobjdump", "cuobjdump")
_gdb = _tool_fixture("gdb", "gdb")


@pytest.fixture(scope="session", params=["nvcc-13.0", "nvcc-12.4"])
def any_nvcc(request, tool):
    """Runs the test once with each toolkit."""
    return tool(request.param)


@pytest.fixture(scope="session")
def device_code(cuobjdump):
    """device_code(path) is {"sm_80": text, "compute_80": text}, comparable between builds."""
    return device.device_code


@pytest.fixture(scope="session")
def new_archway(tmp_path_factory):
    """new_archway(cwd) makes another private Archway, for a second cache or a wider fixture.

    Call its close() when done.
    """
    if not program_path().is_file():
        pytest.fail(f"{program_path()} isn't built: run scripts/test build", pytrace=False)
    return lambda cwd: Archway(tmp_path_factory.mktemp("home"), cwd)


@pytest.fixture
def archway(new_archway, tmp_path):
    """The program under test, run in tmp_path. See support.program.Archway."""
    program = new_archway(tmp_path)
    yield program
    program.close()


@pytest.fixture(scope="session")
def quicken(pytestconfig, tmp_path_factory):
    """quicken(program) spares a new Archway the work that would be the same in every test.

    The compilers are hashed once for all, and nvcc reads support/brief_cuda, except with --long.
    """
    digests = tmp_path_factory.mktemp("digests")

    def apply(program, whole_headers=False):
        (program.cache / "v1").mkdir(parents=True)
        (program.cache / "v1/digests").symlink_to(digests)
        if not whole_headers and not pytestconfig.getoption("--long"):
            program.env["CPLUS_INCLUDE_PATH"] = REPOSITORY / "tests/support/brief_cuda"
        return program

    return apply


@pytest.fixture
def quick(archway, quicken, request):
    """Quickens `archway`. The mark whole_headers keeps all of CUDA's headers."""
    quicken(archway, whole_headers=bool(request.node.get_closest_marker("whole_headers")))


@pytest.fixture
def tree(tmp_path):
    """tree({"src/a.c": "text"}) writes files under tmp_path, or under its folder `root`."""
    return lambda files, root=".": write_tree(tmp_path / root, files)


@pytest.fixture(scope="session")
def hip_bitcode(tool):
    """The folder of device libraries for clang 19."""
    return hip.bitcode_folder() or tool("rocm-bitcode")


@pytest.fixture(scope="session")
def hip_clang(tool, hip_bitcode):
    """The start of a HIP command with clang 19."""
    return hip.clang_command(tool("clang++-19"), hip_bitcode)


@pytest.fixture(scope="session")
def hip_hipcc(tool):
    """The start of a HIP command with Debian's hipcc."""
    return [tool("hipcc")]


@pytest.fixture
def go(archway, tool, tmp_path_factory):
    """Go's path. The tests of one process share a private Go cache."""
    folder = tmp_path_factory.getbasetemp()
    archway.env |= {"GOCACHE": folder / "go-cache", "GOPATH": folder / "go", "GOPROXY": "off"}
    return tool("go")


@pytest.fixture
def offline_index(archway, tool, tmp_path_factory):
    """Has pip and uv install from a folder that holds the build back ends, and returns it."""
    wheels = tools.TOOLS_FOLDER / "wheels"
    if not list(wheels.glob("scikit_build_core-*.whl")):
        tool("the folder of build back ends")
    archway.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    archway.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}
    archway.env["UV_CACHE_DIR"] = tmp_path_factory.getbasetemp() / "uv-cache"
    return wheels
