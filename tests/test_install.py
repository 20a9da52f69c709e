"""Each way to install Archway gives one that builds the example, outside the checkout."""

import http.server
import shutil
import sys
import threading

import pytest

from support import REPOSITORY, tools
from support.program import program_path
from support.projects import files_under, output_of

pytestmark = pytest.mark.long

WHOLE_BUILD_SECONDS = 3600
EXPECTED = {
    *("bin/archway", "lib/archway/archway-network", "lib/archway/libarchway-preload.so"),
    *(f"include/archway_{name}.h" for name in ("select", "unpack")),
    *(f"lib/libarchway-{name}.{end}" for name in ("select", "unpack") for end in ("a", "so.1")),
    *("lib/pkgconfig/archway-select.pc", "lib/cmake/ArchwayUnpack/ArchwayUnpackConfig.cmake"),
    *("share/archway/archway.schema.json", "share/doc/archway/install.md"),
    *("share/man/man1/archway.1", "share/bash-completion/completions/archway"),
    *("share/zsh/site-functions/_archway", "share/fish/vendor_completions.d/archway.fish"),
}


@pytest.fixture(autouse=True)
def example(tmp_path):
    ignored = shutil.ignore_patterns("dist", ".archway")
    return shutil.copytree(REPOSITORY / "examples/runners", tmp_path / "example", ignore=ignored)


@pytest.fixture
def checkout(archway, tool, tmp_path):
    """The working tree, as a repository of its own."""
    git, folder = tool("git"), tmp_path / "checkout"
    listed = archway.plain(git, "ls-files", "-zco", "--exclude-standard", cwd=REPOSITORY).stdout
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]:
        archway.plain(git, *command, cwd=folder)
    return folder


@pytest.fixture
def empty_cache():
    """An HTTP cache that has nothing and keeps nothing. Its `asked` lists the requests."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.asked.append(self.command)
            self.send_response(201 if self.command == "PUT" else 404)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_HEAD = do_PUT = answer

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def check_works(new_archway, example, empty_cache):
    """check_works(prefix) uses each of the installed programs, and the preloaded library."""
    user = new_archway(example)

    def check(prefix, *wrapper):
        program = [*wrapper, prefix / "bin/archway"]
        starter = "--set=targets.start={kind: starter, starts: runner}"
        remote = {"ARCHWAY_REMOTE_CACHE": empty_cache.url}
        user.plain(*program, "build", "cpu", "common-linux-amd64", starter, env=remote)
        assert "GET" in empty_cache.asked
        started = user.plain(*wrapper, "dist/linux-amd64/start").stdout
        assert started == output_of(example, "cpu", "runner")
        (example / "a.c").write_text("int a;")
        # By its whole path, so that only the preloaded library can reach it.
        script = '"$(command -v ${CC:-gcc})" -c a.c'
        assert user.plain(*program, "run", "--", "sh", "-c", script).events.levels() == ["miss"]

    yield check
    user.close()


def test_cmake_install_can_be_moved(archway, check_works, tmp_path):
    archway.plain("cmake", "--install", program_path().parent, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert set(files_under(prefix)) >= EXPECTED
    check_works(prefix)


def make_package(archway, checkout, kind, pattern):
    env = {"ARCHWAY_PROGRAM": archway.path}
    archway.plain(checkout / "scripts/package", kind, env=env, timeout=WHOLE_BUILD_SECONDS)
    (package,) = checkout.glob(f"dist/packages/{pattern}")
    return package


def test_the_debian_package(archway, tool, checkout, check_works, tmp_path):
    tool("dpkg-shlibdeps")
    package = make_package(archway, checkout, "deb", "archway_*.deb")
    assert "libcurl4" in archway.plain("dpkg-deb", "--field", package, "Depends").stdout
    assert "Inst archway" in archway.plain("apt-get", "--simulate", "install", package).stdout
    archway.plain("dpkg-deb", "--extract", package, "root")
    files = set(files_under(tmp_path / "root/usr"))
    assert EXPECTED - files == {"share/man/man1/archway.1", "share/zsh/site-functions/_archway"}
    assert {"share/man/man1/archway.1.gz", "share/zsh/vendor-completions/_archway"} <= files
    check_works(tmp_path / "root/usr")


# A build back end that has Archway build the example.
BACK_END = """
    import subprocess, zipfile
    METADATA = "Metadata-Version: 2.1\\nName: demo\\nVersion: 1"
    def build_wheel(folder, config_settings=None, metadata_directory=None):
        subprocess.run(["archway", "build", "cpu_avx2"], check=True)
        with zipfile.ZipFile(f"{folder}/demo-1-py3-none-any.whl", "w") as wheel:
            wheel.write("dist/linux-amd64/cpu_avx2/runner", "runner")
            wheel.writestr("demo-1.dist-info/METADATA", METADATA)
            wheel.writestr("demo-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nTag: py3-none-any")
        return "demo-1-py3-none-any.whl"
"""
BUILD_SYSTEM = """
    [build-system]
    requires = ["archway @ {}"]
    build-backend = "back_end"
    backend-path = ["."]
"""


def test_the_wheel(archway, tree, uv, checkout, offline_index, check_works, example, tmp_path):
    venv = tmp_path / "venv"
    archway.plain(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/pip", "--no-cache-dir"]
    before = set(files_under(venv))

    # Under `run`, so that pip's compiles keep to the budget.
    archway("run", "--", *pip, "wheel", "-w", "wheels", checkout, timeout=WHOLE_BUILD_SECONDS)
    (wheel,) = tmp_path.glob("wheels/archway-*-py3-none-linux_*.whl")
    archway.plain(*pip, "install", wheel)
    assert set(files_under(venv)) >= EXPECTED
    check_works(venv)
    archway.plain(*pip, "uninstall", "--yes", "archway")
    assert not {name for name in set(files_under(venv)) - before if "__pycache__" not in name}

    tree({"back_end.py": BACK_END, "pyproject.toml": BUILD_SYSTEM.format(wheel.as_uri())}, example)
    for installer in [*pip, "wheel"], [uv, "build", "--wheel", "--python", sys.executable]:
        shutil.rmtree(example / "dist")
        archway.plain(*installer, ".", cwd=example)
        assert (example / "dist/linux-amd64/cpu_avx2/runner").exists()

    url = f"git+{checkout.as_uri()}"
    archway("run", "--", *pip, "install", url, timeout=WHOLE_BUILD_SECONDS)
    archway.plain(venv / "bin/archway", "build", "cpu", cwd=example)
    assert output_of(example, "cpu", "runner")


def unpack_tarball(archway, checkout, cpu):
    """Makes it, unpacks it, and holds its files against those of `cmake --install`."""
    package = make_package(archway, checkout, f"tar-{cpu}", f"archway-*-linux-{cpu}.tar.gz")
    prefix = archway.cwd / "unpacked"
    prefix.mkdir()
    archway.plain("tar", "-xf", package, "-C", prefix)
    shutil.rmtree(checkout)
    archway.plain("cmake", "--install", archway.path.parent, "--prefix", "usual")
    usual = {name for name in files_under(archway.cwd / "usual") if "Config-" not in name}
    assert set(files_under(prefix)) >= usual | {"share/doc/archway/licences/libcurl/COPYING"}
    return prefix


def test_the_tarball_on_glibc_2_17(archway, tool, checkout, check_works, tmp_path):
    tool("micromamba")
    prefix = unpack_tarball(archway, checkout, "amd64")

    # A system of CentOS 7's C library, a shell and a compiler, whose libraries no loader searches.
    conda = tools.TOOLS_FOLDER / "portable-amd64"
    system = ["--ro-bind", conda / "x86_64-conda-linux-gnu/sysroot/lib64", "/lib64"]
    system += ["--ro-bind", tool("busybox"), "/bin/sh", "--ro-bind", conda, conda]
    system += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    system += ["--bind", tmp_path.parent, tmp_path.parent, "--setenv", "PATH", f"/bin:{conda}/bin"]
    wrapper = [tool("bwrap"), *system, "--setenv", "CC", "x86_64-conda-linux-gnu-gcc"]
    assert "version 2.17" in archway.plain(*wrapper, "/lib64/libc.so.6").stdout
    check_works(prefix, *wrapper)


def test_the_arm64_tarball_on_glibc_2_17(archway, tool, checkout, example):
    tool("micromamba")
    prefix = unpack_tarball(archway, checkout, "arm64")
    cross = tools.TOOLS_FOLDER / "portable-cross"
    qemu = [tool("qemu-aarch64"), "-L", cross / "aarch64-conda-linux-gnu/sysroot"]
    compiler = {"CC": cross / "bin/aarch64-conda-linux-gnu-gcc"}
    archway.plain(*qemu, prefix / "bin/archway", "build", "cpu", cwd=example, env=compiler)
    assert archway.plain(*qemu, prefix / "bin/archway", "select", cwd=example).stdout == "cpu\n"
    assert archway.plain(*qemu, example / "dist/linux-arm64/cpu/runner").stdout
    # qemu doesn't follow Archway into its helper, so only the helper's libraries are checked.
    trace = ["-E", "LD_TRACE_LOADED_OBJECTS=1", "-E", "LD_BIND_NOW=1", "-E", "LD_WARN=1"]
    loaded = archway.plain(*qemu, *trace, prefix / "lib/archway/archway-network")
    assert f"libcurl.so.4 => {prefix}" in loaded.stdout
    assert "not found" not in loaded.stdout and "undefined" not in loaded.stdout + loaded.stderr
