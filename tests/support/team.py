"""Fixtures for tests of the team cache: machines that start empty, and their servers."""

import contextlib
import itertools
import re

import pytest

from support import servers, write_tree

HEADER = "#define VALUE {}\n"
ONE = {"a.c": '#include "a.h"\nconst char *f = __FILE__; int v = VALUE;\n', "a.h": HEADER.format(1)}
COMPILE = ["gcc", "-g", "-MD", "-c", "a.c"]
PROJECT = {
    **ONE,
    "archway.yaml": "targets: {app: {kind: program, sources: ['*.c']}}",
    "main.c": '#include <stdio.h>\nextern int v; int main(void) { printf("%d", v); }',
}


def served(result):
    """Where the one compile of this command came from."""
    [event] = [e for e in result.events if e.level and not e.nested]
    return "remote" if event.remote else event.level


def warnings(result):
    return re.findall(r"^archway: .*(?:remote cache|network).*(?:\n  .*)*", result.stderr, re.M)


def warning(result):
    """The only one."""
    [text] = warnings(result)
    return text


@pytest.fixture
def closing():
    """closing(server) gives it back, and ends it with the test."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def machine(new_archway, tmp_path, closing):
    """machine(files, env) is an Archway with an empty cache, and those files in a new folder."""
    serials = itertools.count(1)

    def make(files, env):
        folder = tmp_path / ("machine" + "x" * next(serials))
        archway = closing(contextlib.closing(new_archway(write_tree(folder, files))))
        archway.env = servers.without_outside_services(archway.env)
        # A loaded machine mustn't pass for a dead server.
        archway.env |= {"ARCHWAY_BASE_DIR": folder, "ARCHWAY_REMOTE_TIMEOUT": 120, **env}
        return archway

    return make


@pytest.fixture
def new_nginx(tool, tmp_path_factory, closing):
    def make(rules="", certificate=None):
        folder = tmp_path_factory.mktemp("nginx")
        return closing(servers.Nginx(tool("nginx"), folder, rules, certificate).start())

    return make


@pytest.fixture
def nginx(new_nginx):
    return new_nginx()


@pytest.fixture(scope="session")
def minio(tool, tmp_path_factory):
    tool("curl")
    with servers.Minio(tool("minio"), tmp_path_factory.mktemp("minio")).start() as server:
        yield server


@pytest.fixture
def s3(minio, tmp_path):
    """The environment for an empty prefix, with characters that signatures must agree on."""
    return minio.env | {"ARCHWAY_REMOTE_CACHE": f"s3://{minio.BUCKET}/a b+é/{tmp_path.name}"}


@pytest.fixture
def mount(tmp_path):
    """The environment for a shared folder, tmp_path / "mount"."""
    (tmp_path / "mount").mkdir()
    return {"ARCHWAY_REMOTE_CACHE": f"file://{tmp_path}/mount"}
