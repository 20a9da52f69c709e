"""Choosing among variants that Archway really built, and the starter that users run."""

import json
import shutil
import subprocess

import pytest

from support import REPOSITORY, write_tree
from support.cross import ARM_ROOT, wine_session
from support.machines import UNSET, cpu, cuda, nvidia, stand_in_driver, write_dist
from support.projects import dynamic_entries
from support.tools import toolkit_root

# With AVX or SVE switched on, the sum is made with their instructions.
PROGRAM = r"""
    #include <stdio.h>
    #include <stdlib.h>
    int main(int count, char **arguments) {
        volatile float half = 0.5f;
        const char *visible = getenv("CUDA_VISIBLE_DEVICES");
        printf("%s %g%s", VARIANT, half + half, visible ? visible : "");
        for (int i = 1; i < count; i++) printf("[%s]", arguments[i]);
        return count - 1;
    }
"""
TARGETS = {
    "app": {"kind": "program", "sources": "app.c", "defines": {"VARIANT": '"${variant}"'}},
    "start": {"kind": "starter", "starts": "app"},
}


def build(archway, variants, targets=TARGETS, **files):
    manifest = json.dumps({"variants": variants, "targets": targets})
    write_tree(archway.cwd, {"app.c": PROGRAM, "archway.yaml": manifest, **files})
    archway("build")


@pytest.fixture(scope="module")
def built(new_archway, tmp_path_factory):
    """The platform's folder, with the stand-in driver in the folder above."""
    archway = new_archway(tmp_path_factory.mktemp("starter"))
    build(archway, {"plain": {}, "avx": {"cpu": "avx"}, "avx2": {"cpu": "avx2 fma"}})
    archway.close()
    return stand_in_driver(archway.cwd / "dist") / "linux-amd64"


@pytest.fixture
def folder(archway, built, tmp_path):
    """A copy of it, under an awkward name."""
    archway.env |= UNSET | {"LD_LIBRARY_PATH": built.parent}
    return shutil.copytree(built, tmp_path / "it's $é here")


def test_it_runs_what_select_names_through_a_link_on_path(archway, folder, tmp_path):
    (tmp_path / "app").symlink_to(folder / "start")
    name = archway("select", folder).stdout.strip()
    result = archway.plain("app", "a b", "", "--help", env={"PATH": tmp_path}, status=3)
    assert (result.stdout, result.stderr) == (f"{name} 1[a b][][--help]", "")
    assert archway.plain("./app", env={"ARCHWAY_VARIANT": "plain"}).stdout == "plain 1"
    assert set(dynamic_entries(folder / "start", "NEEDED")) <= {"libc.so.6", "libdl.so.2"}


def test_the_starter_itself_is_no_variant(archway, folder):
    assert json.loads((folder / "variants.json").read_text())["common"]["files"] == ["start"]
    ranking = archway("select", folder, "--json").json()["ranking"]
    assert {row["name"] for row in ranking} == {"plain", "avx", "avx2"}


def test_its_own_failures_have_their_own_statuses(archway, folder):
    (folder / "plain/app").chmod(0o644)
    result = archway.plain(folder / "start", env={"ARCHWAY_VARIANT": "plain"}, status=126)
    assert result.stderr == f"start: can't run {folder}/plain/app: Permission denied\n"
    (folder / "variants.idx").unlink()
    assert "holds no build" in archway.plain(folder / "start", status=125).stderr


def old_cpu(archway, tool, model, program, **options):
    return archway.plain(tool("qemu-x86_64"), "-cpu", model, program, **options)


@pytest.mark.parametrize(
    "model, chosen",
    [
        ("Nehalem", "plain"),
        ("SandyBridge", "avx"),
        ("Haswell", "avx2"),
        ("Haswell,-fma", "avx"),
        ("Haswell,-xsave", "plain"),  # the processor has AVX, but the OS can't save its registers
    ],
)
def test_an_old_cpu_gets_what_it_can_run(archway, tool, folder, model, chosen):
    assert old_cpu(archway, tool, model, folder / "start").stdout == f"{chosen} 1"
    # qemu doesn't follow the starter into the program.
    assert old_cpu(archway, tool, model, folder / chosen / "app").stdout == f"{chosen} 1"


def test_a_good_gpu_does_not_excuse_a_cpu_without_avx(archway, tool, folder, tmp_path):
    crashed = old_cpu(archway, tool, "Nehalem", folder / "avx/app", status=None)
    assert "Illegal instruction" in crashed.stderr
    variants = {"cpu": cpu(), "gpu": cuda("12.4", "sm_80") + ["need-cpu avx"]}
    start = shutil.copy(folder / "start", write_dist(tmp_path, variants))
    result = old_cpu(archway, tool, "Nehalem", start, env=nvidia("80"))
    assert result.stdout == "cpu\n" and "gpu: this CPU lacks avx\n" in result.stderr
    assert old_cpu(archway, tool, "SandyBridge", start, env=nvidia("80")).stdout == "gpu\n"


def test_every_feature_of_the_manifest_is_known_to_the_library(archway, tmp_path):
    table = (REPOSITORY / "src/gpu/cpu_features.c").read_text().splitlines()
    rows = [line.split('"') for line in table if line.startswith('    {"')]
    for kind in "amd64", "arm64":
        names = [row[1] for row in rows if row[3] == kind]
        write_dist(tmp_path, {"all": cpu(*names)}, f"linux-{kind}")
        machine = f"platform=linux-{kind} cpu={','.join(names)}"
        assert len(names) > 15 and archway("select", "--machine", machine).stdout == "all\n"


@pytest.mark.parametrize(
    "target, words",
    [
        ({}, 'start has no "starts"'),
        ({"starts": "ap"}, 'did you mean "app"'),
        ({"starts": "app", "sources": "app.c"}, 'a starter has no "sources"'),
    ],
)
def test_mistakes_in_the_target_are_refused(archway, tree, target, words):
    targets = TARGETS | {"start": {"kind": "starter", **target}}
    tree({"app.c": PROGRAM, "archway.yaml": json.dumps({"targets": targets})})
    assert words in archway("build", status=2).stderr


def test_the_choice_follows_what_nvcc_put_in_the_files(archway, built, nvcc, nvcc12):
    variants = {
        "cpu": {},
        "v12": {"cuda": "12.4", "archs": "60 compute_80"},
        "v13": {"cuda": "13.0", "archs": "90a"},
    }
    targets = TARGETS | {"app": TARGETS["app"] | {"cuda": {"sources": "k.cu"}}}
    archway.env |= UNSET | {"ARCHWAY_TOOLCHAINS": f"{toolkit_root(nvcc)}:{toolkit_root(nvcc12)}"}
    build(archway, variants, targets, **{"k.cu": "__global__ void k(int *p) { *p = 1; }\n"})
    archway.env["LD_LIBRARY_PATH"] = built.parent
    for gpus, driver, output in [
        ("61", "13.0", "v12 1"),
        ("61", "12.0", "v12 1"),
        ("86", "12.2", "cpu 1"),
        ("86", "12.4", "v12 1"),
        ("90", "13.0", "v13 1"),
        ("100", "13.0", "v12 1"),
        ("75,90", "13.0", "v13 11"),
    ]:
        assert archway.plain("dist/linux-amd64/start", env=nvidia(gpus, driver)).stdout == output


@pytest.mark.long
def test_arm_processors(archway, tool, tmp_path):
    tool("aarch64-linux-gnu-gcc")
    features = {"plain": [], "dotprod": ["dotprod"], "sve2": ["sve2", "i8mm"]}
    build(archway, {name: {"platform": "linux-arm64", "cpu": f} for name, f in features.items()})
    folder = tmp_path / "dist/linux-arm64"
    # qemu doesn't follow the starter into the program.
    write_tree(folder, {f"{name}/app": f"#!/bin/sh\necho {name}\n" for name in features})
    for model, name in ("cortex-a53", "plain"), ("neoverse-n1", "dotprod"), ("max", "sve2"):
        qemu = [tool("qemu-aarch64"), "-cpu", model, "-L", ARM_ROOT]
        assert archway.plain(*qemu, folder / "start").stdout == f"{name}\n"


@pytest.mark.long
def test_windows(archway, tool, tmp_path):
    tool("wine")
    mingw = tool("x86_64-w64-mingw32-gcc")
    features = {"plain": [], "sse3": ["sse3"], "gpu": []}
    build(archway, {name: {"platform": "windows-amd64", "cpu": f} for name, f in features.items()})
    folder = (tmp_path / "dist/windows-amd64").rename(tmp_path / "Программы (x86)")
    # CUDA can't be built for Windows here, so the index says that this variant has some.
    index, own = folder / "variants.idx", "variant\tgpu\nbackend\tcpu\n"
    assert own in index.read_text()
    claim = "\n".join(["variant gpu", *cuda("12.4", "sm_80"), ""]).replace(" ", "\t")
    index.write_text(index.read_text().replace(own, claim))

    prefix = tmp_path / "wine"
    with wine_session(prefix) as run:
        assert run(folder / "start.exe") == "sse3 1"
        stand_in_driver(prefix / "drive_c/windows/system32", "nvcuda.dll", mingw)
        archway.env |= UNSET | {"WINEPREFIX": prefix, "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}

        def start(env, *arguments, status=0):
            # Wine's own processes would keep a pipe open.
            with open(tmp_path / "output", "w") as output:
                command = ["wine", folder / "start.exe", *arguments]
                archway.plain(
                    *command, env=env, status=status, stdout=output, stderr=subprocess.STDOUT
                )
            return (tmp_path / "output").read_text()

        assert start(nvidia("86"), 'a "b"', "", "c\\", status=3) == 'gpu 1[a "b"][][c\\]'
        assert start(nvidia("61,86")).endswith("gpu 11")
        assert start({"ARCHWAY_VARIANT": "plain"}) == "plain 1"
        crashed = start(nvidia("86", STAND_IN_FAULT="crash"))
        assert "crashed" in crashed and crashed.endswith("sse3 1")
        hung = start(nvidia("86", STAND_IN_FAULT="hang", ARCHWAY_PROBE_TIMEOUT_MS=500))
        assert "no answer" in hung and hung.endswith("sse3 1")
        assert "strict mode" in start(nvidia("61", ARCHWAY_STRICT=1), status=125)
