"""Generated Dockerfiles, built by buildah.

No image is pulled. The base is a local folder, and takes its compilers from this machine's /usr,
which is mounted read-only. Its apt-get is a stand-in that notes its arguments.
"""

import http.server
import json
import os
import re
import shutil
import threading

import pytest

from support.cross import run_on_arm
from support.program import program_path
from support.projects import PLATFORM, files_under, index, output_of

SAY_OK = '#include <stdio.h>\nint main(void) { puts("ok"); }'
BASE = "localhost/archway-test-base"
ODD = """-a b'c"d $HOME ${X} `e` #f \\g <<EOF é\\"""


@pytest.fixture
def buildah(archway, tool, tmp_path_factory):
    """buildah(project, ARGUMENT...) builds its Dockerfile, in private storage."""
    home = tmp_path_factory.mktemp("buildah")
    # Each stage copies Archway, which is mostly symbols and the network helper's libraries.
    for name in ("libarchway-preload.so", "archway"):
        archway.plain("strip", program_path().with_name(name), "-o", home / name)
    archway.path = home / "archway"
    # Cache mounts go to the temporary folder.
    (home / "tmp").mkdir()
    start = [tool("buildah"), "--root", home / "root", "--runroot", home / "run"]
    start += ["--storage-driver", "vfs", "build", "--isolation", "chroot", "--pull-never"]

    def build(project, *arguments, **options):
        command = [*start, "-v", "/usr:/usr:ro", *arguments, "."]
        return archway.plain(*command, cwd=project, env={"TMPDIR": home / "tmp"}, **options)

    root = home / "base/files"
    for folder in ("usr", "tmp", "etc/apt", "etc/alternatives", "stand-ins"):
        (root / folder).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    for name in ("cc", "c++"):
        (root / "etc/alternatives" / name).symlink_to(os.path.realpath(f"/usr/bin/{name}"))
    (root / "etc/apt/sources.list").write_text("deb http://system.invalid/debian bookworm main\n")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (root / "stand-ins/apt-get").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >> /apt.log\n')
    (root / "stand-ins/apt-get").chmod(0o755)
    (root.parent / "Dockerfile").write_text(
        "FROM scratch\nCOPY files /\nENV PATH=/stand-ins:/usr/bin GOPROXY=off\n"
        "ENV ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0\n"
    )
    build(root.parent, "-t", BASE)
    yield build
    shutil.rmtree(home, ignore_errors=True)


def manifest(**keys):
    return json.dumps({"container": {"image": BASE} | keys.pop("container", {})} | keys)


def counts(result):
    """(ran, cached) of each `archway build` in the log."""
    summaries = re.findall(r"archway: built .*\((.*)\)", result.stdout + result.stderr)
    return [
        tuple(int((re.findall(rf"(\d+) {word}", s) or [0])[0]) for word in ("ran", "cached"))
        for s in summaries
    ]


def test_stages_are_merged_and_a_second_build_hits_the_cache(archway, buildah, tree, tmp_path):
    lister = {"kind": "command", "per": "platform", "payloads": "${work}/payloads"}
    lister |= {"run": ["sh", "-c", 'ls "$0" > "$1"', "${work}/payloads", "${out}/embedded"]}
    project = tmp_path / "it's a #1"
    files = {
        "archway.yaml": manifest(
            variants={
                "cpu": {"defines": "N=1"},
                "avx": {"cpu": "avx", "defines": "N=2", "container": {"env": {"OTHER": "1"}}},
            },
            targets={
                "app": {"kind": "program", "sources": "main.c", "needs": "part"},
                "part": {"kind": "shared", "sources": "part.c"},
                "lister": lister | {"outputs": "embedded"},
            },
        ),
        "main.c": '#include <stdio.h>\nint part(void);\nint main(void) { printf("%d", part()); }',
        "part.c": "int part(void) { return N; }",
    }
    tree(files | {"dist/linux-amd64/stale": ""}, project)
    archway("dockerfile", "-o", "Dockerfile", cwd=project)

    first = buildah(project, "--output", tmp_path / "1/dist", "--build-arg", "PROJECT_VERSION=1 $x")
    assert (output_of(tmp_path / "1"), output_of(tmp_path / "1", "avx")) == ("1", "2")
    built = index(tmp_path / "1")
    assert (built["project"], built["project_version"]) == (project.name, "1 $x")
    assert [v["name"] for v in built["variants"]] == ["cpu", "avx"]
    assert built["common"]["files"] == ["embedded"]
    assert {"cpu", "avx"} <= set((tmp_path / "1" / PLATFORM / "embedded").read_text().split())
    assert "linux-amd64/stale" not in files_under(tmp_path / "1/dist")
    assert counts(first)[0] == (5, 0)

    # No layer is kept, so only the mount can spare the compile that the edit doesn't touch.
    tree({"part.c": "int part(void) { return N + 10; }"}, project)
    second = buildah(project, "--target", "dist-cpu-linux-amd64", "--output", tmp_path / "2/dist")
    assert counts(second) == [(4, 1)]
    assert output_of(tmp_path / "2") == "11"


def test_manifest_text_arrives_unchanged(archway, buildah, tree, tmp_path):
    literal = ODD.replace("${", "$${")
    name = '-in put/it\'s "$HOME" #1'
    script = (
        'printf "%s|" "$ODD" "$GIVEN" "$DEFAULT" "${UNSET-unset}" "$GOPROXY" > /seen\n# remark\n'
    )
    script += "cat >> /seen <<'EOF'\nRUN false \\\n\nEOF\n"
    container = {
        "packages": ["libx-dev", "a b;$(false)"],
        "env": {"ODD": literal},
        "args": [f"DEFAULT={literal}", "GIVEN=1", "UNSET"],
        "path": ["/my $tools"],
        "copy": [name],
        "setup": [
            script,
            ["sh", "-c", 'printf "%s|" "$@" "${PATH%%:*}" >> /seen', "sh", ODD, "two\nlines", ""],
            "test ! -e archway.yaml; cat ./-in*/* /apt.log /etc/apt/sources.list >> /seen",
        ],
    }
    keep = {"kind": "command", "outputs": "seen"}
    keep["run"] = ["sh", "-c", 'echo "$TOKEN" | cat /seen - > "$0"', "${out}/seen"]
    tree({"archway.yaml": manifest(container=container, targets={"keep": keep}), name: "copied\n"})
    archway("dockerfile", "-o", "Dockerfile")
    given = ["--build-arg=GIVEN=given", "--build-arg=APT_MIRROR=http://a,b&c@mirror.invalid/"]
    secret = archway.home / "secret"
    secret.write_text("TOKEN='a b'\n")
    buildah(tmp_path, "--output", tmp_path / "dist", f"--secret=id=archway,src={secret}", *given)
    assert (tmp_path / PLATFORM / "cpu/seen").read_text() == (
        f"{ODD}|given|{ODD}|unset|off|RUN false \\\n\n{ODD}|two\nlines||/my $tools|copied\n"
        "update\ninstall\n-y\n--no-install-recommends\nlibx-dev\na b;$(false)\n"
        "deb http://a,b&c@mirror.invalid/debian bookworm main\na b\n"
    )


def test_an_installed_archway_needs_nothing_from_the_image(archway, tree, tool, tmp_path):
    tree({"archway.yaml": "targets: {app: {kind: program, sources: main.c}}"})
    prefix, kit = archway.home / "my prefix", tmp_path / ".archway/container/linux-amd64"
    archway.plain(tool("cmake"), "--install", archway.path.parent, "--prefix", prefix)
    archway.plain(prefix / "bin/archway", "dockerfile")
    assert files_under(kit / "lib/archway") == files_under(prefix / "lib/archway")

    bare = [tool("bwrap"), "--ro-bind", kit, "/opt/archway", "--proc", "/proc"]
    result = archway.plain(*bare, "/opt/archway/bin/archway", "--version")
    assert result.stdout == archway("--version").stdout
    helper = archway.plain(*bare, "/opt/archway/lib/archway/archway-network", status=None)
    assert (
        helper.stderr == archway.plain(prefix / "lib/archway/archway-network", status=None).stderr
    )
    # This one is loaded by the image's own programs, and manylinux2014 has glibc 2.17.
    versions = archway.plain("readelf", "-V", kit / "lib/archway/libarchway-preload.so").stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions))) <= 17


class Store(http.server.BaseHTTPRequestHandler):
    def do_PUT(self):
        self.server.files[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def do_GET(self):
        content = self.server.files.get(self.path, b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@pytest.mark.long
def test_a_new_builder_hits_the_remote_cache_and_its_starter_works(
    archway, buildah, tree, tmp_path
):
    shutil.copy(program_path().with_name("archway-network"), archway.path.parent)
    targets = {"app": {"kind": "program", "sources": "main.c"}}
    targets["start"] = {"kind": "starter", "starts": "app"}
    project = tree({"archway.yaml": manifest(targets=targets), "main.c": SAY_OK}, "project")
    archway("dockerfile", "-o", "Dockerfile", cwd=project)
    arguments = ["--output", tmp_path / "dist", f"--secret=id=archway,src={tmp_path}/secret"]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.files = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://localhost:{server.server_port}/cache"
        tree({"secret": f"ARCHWAY_REMOTE_CACHE={address}\nARCHWAY_REMOTE_TIMEOUT=60\n"})
        first = buildah(project, *arguments, timeout=900)
        [mounts] = archway.path.parent.glob("tmp/buildah-cache*")
        shutil.rmtree(mounts)
        second = buildah(project, *arguments, timeout=900)
        server.shutdown()
    assert [cached for _, cached in counts(first)] == [0, 0]
    assert [cached > 0 for _, cached in counts(second)] == [True, True]
    assert archway.plain(tmp_path / PLATFORM / "start").stdout == "ok\n"


# The first to run stays until the other stage has joined its ledger, and a little longer.
MEET = """
    mkdir /meet/busy
    if mkdir /meet/first; then
        until [ "$(ls /var/lib/archway/budget | grep -c ^bell)" -ge 2 ]; do sleep 0.1; done
        sleep 2
    fi
    rmdir /meet/busy
    touch "$0"
"""


@pytest.mark.long
def test_stages_that_run_at_once_share_the_budget(archway, buildah, tree, tmp_path):
    variants = {name: {"container": {"env": {"STAGE": name}}} for name in "ab"}
    meet = {"kind": "command", "run": ["sh", "-ec", MEET, "${out}/met"], "outputs": "met"}
    project = tree({"archway.yaml": manifest(variants=variants, targets={"meet": meet})}, "project")
    (tmp_path / "meet").mkdir()
    archway("dockerfile", "-o", "Dockerfile", cwd=project)
    arguments = ["--jobs=4", "--build-arg=ARCHWAY_JOBS=1", "-v", f"{tmp_path}/meet:/meet"]
    buildah(project, *arguments, "--output", tmp_path / "dist", timeout=600)
    assert [v["files"] for v in index(tmp_path)["variants"]] == [["a/met"], ["b/met"]]


@pytest.mark.long
def test_a_failed_cmake_stage_resumes_from_the_layer_before(archway, buildah, tree, tmp_path):
    lists = """
        cmake_minimum_required(VERSION 3.18)
        project(demo C)
        add_library(dependency STATIC dependency.c)
        add_custom_command(TARGET dependency POST_BUILD COMMAND echo built >> /times)
        add_executable(app main.c)
        target_link_libraries(app dependency)
        add_custom_command(TARGET app POST_BUILD COMMAND test -e /switch/on COMMAND cp /times .)
    """
    demo = {"kind": "cmake", "stages": [["dependency"], ["app"]], "outputs": ["app", "times"]}
    project = tmp_path / "project"
    files = {
        "archway.yaml": manifest(targets={"demo": demo}),
        "CMakeLists.txt": lists,
        "dependency.c": '#include <stdio.h>\nint greet(void) { return puts("hi") < 0; }',
        "main.c": "int greet(void);\nint main(void) { return greet(); }",
    }
    tree(files, project)
    (tmp_path / "switch").mkdir()
    archway("dockerfile", "-o", "Dockerfile", cwd=project)
    arguments = ["--layers", "-v", f"{tmp_path}/switch:/switch:ro", "--output", tmp_path / "dist"]
    failed = buildah(project, *arguments, status=None, timeout=900)
    assert failed.returncode and "--target app" in failed.stderr
    (tmp_path / "switch/on").touch()
    resumed = buildah(project, *arguments, timeout=900)
    assert re.search(r"--until demo:1\n--> Using cache", resumed.stdout)
    assert output_of(tmp_path) == "hi\n"
    assert (tmp_path / PLATFORM / "cpu/times").read_text() == "built\n"


@pytest.mark.long
def test_a_cuda_stage_and_a_cross_stage(archway, buildah, tree, tool, nvcc, device_code, tmp_path):
    variants = {
        "gpu": {"cuda": 13, "archs": 80, "container": {"path": [str(nvcc.parent)]}},
        "arm": {"platform": "linux-arm64", "container": {"cross": True}},
    }
    app = {"kind": "program", "sources": "main.c", "cuda": {"sources": "k.cu"}}
    project = tmp_path / "project"
    tool("qemu-aarch64")
    files = {"main.c": SAY_OK, "k.cu": "__global__ void k(int *p) { *p = 1; }"}
    tree(files | {"archway.yaml": manifest(variants=variants, targets={"app": app})}, project)
    archway("dockerfile", "-o", "Dockerfile", cwd=project)

    # Archway comes from an image this time.
    (tmp_path / "kit").mkdir()
    shutil.move(project / ".archway/container/linux-amd64", tmp_path / "kit/files")
    (tmp_path / "kit/Dockerfile").write_text("FROM scratch\nCOPY files /opt/archway\n")
    buildah(tmp_path / "kit", "-t", "localhost/archway")
    toolkit = os.path.realpath(nvcc.parent.parent)
    buildah(
        project,
        *("-v", f"{toolkit}:{toolkit}:ro", "--output", tmp_path / "dist", "--jobs=2"),
        "--build-context=archway-linux-amd64=docker-image://localhost/archway",
    )
    assert list(device_code(tmp_path / PLATFORM / "gpu/app")) == ["sm_80"]
    assert run_on_arm(tmp_path / "dist/linux-arm64/arm/app") == "ok\n"
