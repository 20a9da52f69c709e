"""What `archway build` checks before it publishes a variant."""

import json
import shutil

import pytest

from support import tools
from support.hip import RUNTIME
from support.projects import PLATFORM, journal

pytestmark = pytest.mark.usefixtures("quick")

KERNEL = "__global__ void {0}(int *p) {{ *p = 1; }}\nvoid run_{0}() {{ {0}<<<1, 1>>>(0); }}\n"
HIP_KERNEL = '#include "runtime.h"\n__global__ void {0}(int *p) {{ *p = 1; }}\n'


def project(variant, target, top=""):
    return f"{top}\nvariants:\n  gpu: {{{variant}}}\ntargets:\n  k: {{kind: shared, {target}}}\n"


@pytest.fixture
def cuda(archway, nvcc):
    archway.env["ARCHWAY_TOOLCHAINS"] = tools.toolkit_root(nvcc)
    return archway


def images(archway, path):
    (file,) = archway("inspect", "--json", path).json()["files"]
    return {c["kernel"]: sorted(i["name"] for i in c["images"]) for c in file["containers"]}


def test_an_output_may_not_need_a_newer_glibc(archway, tree, tmp_path):
    manifest = "glibc: {}\ntargets:\n  app: {{kind: program, sources: [main.c]}}\n"
    tree({"archway.yaml": manifest.format("2.99"), "main.c": "int main(void) { return 0; }\n"})
    archway("build")
    before = (tmp_path / PLATFORM / "cpu/app").read_bytes()

    # The limit alone changes, and then the program too.
    tree({"archway.yaml": manifest.format("2.1")})
    refused = archway("build", status=1)
    assert "cpu: app needs glibc 2." in refused.stderr
    assert "for __libc_start_main, and archway.yaml:1 allows 2.1" in refused.stderr
    tree({"main.c": "int main(void) { return 1; }\n"})
    archway("build", status=1)
    assert (tmp_path / PLATFORM / "cpu/app").read_bytes() == before

    tree({"archway.yaml": manifest.format("2.1") + "variants: {cpu: {glibc: any}}\n"})
    archway("build")


def test_a_build_with_nothing_to_do_reads_no_output(archway, tree, tmp_path):
    target = "app: {kind: program, sources: [main.c], link_flags: ['-Wl,-z,execstack']}"
    tree({"archway.yaml": f"targets: {{{target}}}\n", "main.c": "int main(void) { return 0; }\n"})
    assert "warning: app asks for an executable stack" in archway("build").stderr
    assert journal(tmp_path).where(kind="publish", outcome="ran")
    assert "executable stack" not in archway("build").stderr


def test_sources_can_have_a_narrower_list(cuda, tree, tmp_path):
    target = "sources: ['*.cu'], cuda: {source_archs: {'hop*.cu': 90a}}"
    tree(
        {
            "archway.yaml": project("cuda: 13, archs: 80 90+PTX", target),
            "all.cu": KERNEL.format("any_gpu"),
            "hopper.cu": KERNEL.format("hopper"),
        }
    )
    cuda("build")
    assert images(cuda, PLATFORM / "gpu/libk.so") == {
        "_Z7any_gpuPi": ["compute_90", "sm_80", "sm_90"],
        "_Z6hopperPi": ["sm_90a"],
    }
    database = tmp_path / ".archway/linux-amd64/gpu/compile_commands.json"
    commands = {e["file"]: " ".join(e["arguments"]) for e in json.loads(database.read_text())}
    assert "sm_80" in commands["all.cu"] and "sm_90a" not in commands["all.cu"]
    assert "sm_90a" in commands["hopper.cu"] and "sm_80" not in commands["hopper.cu"]

    # Variants of one dist/ are alternatives, and are reported apart.
    (variant,) = cuda("inspect", "dist", "--json", "--require", "H100").json()["variants"]
    assert (variant["name"], variant["platform"]) == ("gpu", "linux-amd64")
    assert "_Z6hopperPi" in cuda("inspect", PLATFORM, "--require", "A100", status=1).stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("source_archs: {other.cu: 90a}", 'no GPU source of k matches "other.cu"'),
        ("source_archs: {k.cu: 50}", "can't build sm_50"),
        ("source_archs: {k.cu: ninety}", "ninety"),
        ("source_archs: {k.cu: }", "has no architectures"),
        ("source_archs: [k.cu]", "takes patterns and their lists"),
        ("source_archs: {k.cu: 90a}, rdc: true", "linked for one list"),
    ],
)
def test_mistakes_in_a_source_list(cuda, tree, setting, message):
    manifest = project("cuda: 13, archs: 80", f"sources: [k.cu], {setting}")
    tree({"archway.yaml": manifest, "k.cu": KERNEL.format("k")})
    refused = cuda("build", "--dry-run", status=2)
    assert "archway.yaml:4:" in refused.stderr and message in refused.stderr


def test_a_prebuilt_object_with_a_gap_fails_the_variant(cuda, nvcc, tree, tmp_path):
    target = "sources: [k.cu], link: [./old.o]"
    tree(
        {
            "archway.yaml": project("cuda: 13, archs: 80 90", target),
            "k.cu": KERNEL.format("k"),
            "old.cu": KERNEL.format("old"),
        }
    )
    cuda.plain(nvcc, "-c", "-Xcompiler=-fPIC", "-arch=sm_80", "old.cu")
    refused = cuda("build", status=1)
    assert "(kernel _Z3oldPi) has only sm_80 compute_80, so it lacks 90 (H100)" in refused.stderr
    assert "_Z1kPi" not in refused.stderr
    assert not (tmp_path / PLATFORM / "gpu/libk.so").exists()


def test_a_gpu_variant_needs_device_code(cuda, tree):
    tree(
        {
            "archway.yaml": project("cuda: 13, archs: 80", "sources: [k.cu]"),
            "k.cu": "#ifdef USE_GPU\n" + KERNEL.format("k") + "#endif\nvoid host() {}\n",
        }
    )
    assert "none of its files holds a kernel" in cuda("build", status=1).stderr


def test_another_toolkits_library_fails_the_variant(cuda, nvcc12, tree, tmp_path):
    shutil.copy(next(tools.toolkit_root(nvcc12).rglob("libcudart.so.12")), tmp_path)
    target = "sources: [k.cu], link_flags: ['-Wl,--no-as-needed', ./libcudart.so.12]"
    tree({"archway.yaml": project("cuda: 13, archs: 80", target), "k.cu": KERNEL.format("k")})
    refused = cuda("build", status=1)
    assert "libk.so links libcudart.so.12, which is not of CUDA 13.0" in refused.stderr


def test_another_toolkits_object_fails_the_variant(cuda, nvcc12, tree):
    tree(
        {
            "archway.yaml": project("cuda: 13, archs: 80", "sources: [k.cu], link: [./old.o]"),
            "k.cu": KERNEL.format("k"),
            "old.cu": KERNEL.format("old"),
        }
    )
    cuda.plain(nvcc12, "-c", "-Xcompiler=-fPIC", "-arch=sm_80", "old.cu")
    assert "holds code that CUDA 12.4 built" in cuda("build", status=1).stderr


def test_hip_sources_can_have_a_narrower_list(archway, hip_hipcc, tree):
    target = "sources: ['*.hip'], source_archs: {cdna.hip: gfx90a}, rocm: {flags: -nogpuinc}"
    light = "bundle: {exclude: [libamdhip64.so]}"
    tree(
        {
            "archway.yaml": project("rocm: any, archs: gfx90a gfx1030", target, light),
            "runtime.h": RUNTIME,
            "all.hip": HIP_KERNEL.format("any_gpu"),
            "cdna.hip": HIP_KERNEL.format("cdna"),
        }
    )
    archway("build")
    assert images(archway, PLATFORM / "gpu/libk.so") == {
        "_Z7any_gpuPi": ["gfx1030", "gfx90a"],
        "_Z4cdnaPi": ["gfx90a"],
    }


def test_a_commands_outputs_are_checked_too(cuda, nvcc, tree):
    manifest = f"""
        variants:
          gpu: {{cuda: 13, archs: 80 90}}
        targets:
          k:
            kind: command
            run: ["{nvcc}", -c, -arch=sm_80, k.cu, -o, "${{out}}/k.o"]
            outputs: [k.o]
    """
    tree({"archway.yaml": manifest, "k.cu": KERNEL.format("k")})
    assert "k.o (kernel _Z1kPi) has only sm_80" in cuda("build", status=1).stderr


def test_a_project_with_its_own_lists_must_still_serve_each_gpu(cuda, nvcc, tree):
    manifest = """
        variants: {gpu: {cuda: 13, archs: 80 90}}
        targets: {k: {kind: cmake, outputs: "%s", own_archs: %s}}
    """
    lists = """
        cmake_minimum_required(VERSION 3.18)
        project(k NONE)
        file(COPY k80.o k90.o DESTINATION .)
    """
    tree({"CMakeLists.txt": lists, "k.cu": KERNEL.format("k")})
    for arch in 80, 90:
        code = f"-gencode=arch=compute_{arch},code=sm_{arch}"
        cuda.plain(nvcc, "-c", code, "k.cu", "-o", f"k{arch}.o")

    def build(outputs, own_archs, status):
        tree({"archway.yaml": manifest % (outputs, own_archs)})
        return cuda("build", status=status).stderr

    build("k*.o", "true", 0)
    assert "has only sm_80, so it lacks 90 (H100)" in build("k*.o", "false", 1)
    assert "k80.o has no code for 90 (H100)" in build("k80.o", "true", 1)
