"""archway build with CUDA 13.0 and 12.4 side by side. Nothing here needs a GPU."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.projects import (
    PLATFORM,
    dynamic_entries,
    index,
    journal,
    logging_wrapper,
    output_of,
    worked_on,
)
from support.tools import toolkit_root

pytestmark = pytest.mark.usefixtures("quick")

KERNEL = "__global__ void fill(int *p) { *p = 1; }\n"
PROJECT = {
    "archway.yaml": """
        variants:
          cpu: {}
          v12: {cuda: 12, archs: 60}
          v13: {cuda: 13, archs: 80+PTX}
        targets:
          kernels:
            kind: shared
            only: [cuda]
            cuda: {sources: [k.cu], link: [cuda]}
          app: {kind: program, sources: [main.c], needs: [kernels], cuda: {defines: [GPU]}}
    """,
    "k.cu": KERNEL
    + '#include <cuda.h>\nextern "C" int compiler() { return __CUDACC_VER_MAJOR__; }\n'
    + "int start() { return cuInit(0); }\n",
    "main.c": """
        int printf(const char *, ...);
        #ifdef GPU
        #include <cuda.h>
        int compiler(void);
        int main(void) { printf("%d %d", compiler(), CUDA_VERSION / 1000); }
        #else
        int main(void) { printf("cpu"); }
        #endif
    """,
}


@pytest.fixture(autouse=True)
def both_toolkits(archway, nvcc, nvcc12):
    archway.env["ARCHWAY_TOOLCHAINS"] = f"{toolkit_root(nvcc12)}:{toolkit_root(nvcc)}"


def one_variant(variant, **target):
    target = {"kind": "shared", "sources": ["k.cu"], **target}
    return json.dumps({"variants": {"gpu": variant}, "targets": {"k": target}})


def planned_nvcc(archway, **options):
    report = archway("build", "--dry-run", "--json", **options).json()
    return Path(report["commands"][0][0])


def test_two_toolkits_side_by_side(archway, tree, device_code, nvcc12, tmp_path):
    first, second = tree(PROJECT, "first"), tree(PROJECT, "second")
    messages = archway("build", cwd=first).stderr
    assert messages.count("has no PTX") == 1 and "v12 has no PTX" in messages
    described = [(v["name"], v.get("toolkit"), v.get("archs")) for v in index(first)["variants"]]
    assert described == [("cpu", None, None), ("v12", "12.4", ["60"]), ("v13", "13.0", ["80+PTX"])]
    assert set(device_code(first / PLATFORM / "v12/libkernels.so")) == {"sm_60"}
    assert set(device_code(first / PLATFORM / "v13/libkernels.so")) == {"sm_80", "compute_80"}
    assert output_of(first) == "cpu"

    [stub] = toolkit_root(nvcc12).glob("**/targets/*/lib/stubs/libcuda.so")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    for major in 12, 13:
        folder = first / PLATFORM / f"v{major}"
        assert (
            archway.plain(folder / "app", env={"LD_LIBRARY_PATH": tmp_path}).stdout
            == f"{major} {major}"
        )
        needed = dynamic_entries(folder / "libkernels.so", "NEEDED")
        assert "libcuda.so.1" in needed and not any("cudart" in name for name in needed)
        for name in "app", "libkernels.so":
            assert dynamic_entries(folder / name, "RPATH") == ["$ORIGIN"]

    assert archway("build", "-v", cwd=first).stderr == "archway: up to date: cpu, v12, v13\n"
    archway("clean", cwd=first)
    for root in first, second:
        archway("build", cwd=root)
        assert journal(root).where(kind="probe") and not journal(root).where(executed=True)


def test_one_added_architecture_compiles_only_that_one(archway, tree, device_code):
    root = tree({"archway.yaml": one_variant({"cuda": "12", "archs": "80"}), "k.cu": KERNEL})
    archway("build")
    tree({"archway.yaml": one_variant({"cuda": "12", "archs": "80 89"})})
    archway("build")
    ran = journal(root).where(executed=True)
    back_end = sorted((event.kind, event.arch) for event in ran if event.kind in ("cicc", "ptxas"))
    assert back_end == [("cicc", "compute_89"), ("ptxas", "sm_89")]
    assert set(device_code(root / PLATFORM / "gpu/libk.so")) == {"sm_80", "sm_89"}


@pytest.mark.parametrize("major", ["12", pytest.param("13", marks=pytest.mark.long)])
def test_relocatable_code_across_static_libraries(archway, tree, device_code, major):
    files = {
        "archway.yaml": f"""
            rdc: true
            variants:
              gpu: {{cuda: {major}, archs: 86}}
            targets:
              maths: {{kind: static, sources: [twice.cu]}}
              kernels: {{kind: static, sources: [k.cu], needs: [maths]}}
              lib: {{kind: shared, sources: [lib.c], needs: [kernels]}}
              app: {{kind: program, sources: [main.c], needs: [lib]}}
        """,
        "twice.cu": "__device__ int twice(int x) { return 2 * x; }\n",
        "k.cu": """
            __device__ int twice(int);
            __global__ void fill(int *p) { *p = twice(*p); }
            extern "C" int launch(int *p) { if (p) fill<<<1, 1>>>(p); return 5; }
        """,
        "lib.c": "int launch(int *);\nint value(void) { return launch(0); }\n",
        "main.c": """
            int value(void), printf(const char *, ...);
            int main(void) { printf("%d", value()); }
        """,
    }
    first, second = tree(files, "first"), tree(files, "second")
    archway("build", cwd=first)
    assert output_of(first, "gpu") == "5"
    assert len(journal(first).where(kind="device-link")) == 1
    [linked] = first.glob(".archway/**/lib/device_link.o")
    code = device_code(linked)
    assert set(code) == {"sm_86"} and "_Z5twicei" in code["sm_86"] and "_Z4fillPi" in code["sm_86"]

    archway("build", cwd=second)
    assert ("device-link", "device_link.o") in worked_on(second, "hit")
    assert not journal(second).where(executed=True)
    tree({"fatbinary_section.h": "#error shadowed\n"}, "second")
    assert "shadowed" in archway("build", cwd=second, status=1).stderr


def test_text_and_cpu_flags_arrive_whole_through_nvcc(archway, tree):
    manifest = one_variant(
        {"cuda": "12", "archs": "80", "cpu": ["sse4.2"]},
        kind="program",
        output="app",
        sources=["a b,c/k.cpp"],
        cuda={"sources": ["a b,c/k.cpp"]},
        include=["in c,'$x`"],
        defines=[r'''TEXT="a, b 'c' \"d\" $HOME `id` \\ ;"''', "ADD(x,y)=x+y", "QUOTE='\"'"],
        flags=[r'''-DFLAG="e, 'f' $g \\"'''],
    )
    source = """
        #include <h.h>
        __global__ void k(int *p) { *p = ADD(1, 2) + sizeof TEXT; }
        int main() { printf("%s|%s|%c|%d", TEXT, FLAG, QUOTE, __SSE4_2__); }
    """
    root = tree(
        {"archway.yaml": manifest, "a b,c/k.cpp": source, "in c,'$x`/h.h": "#include <stdio.h>\n"}
    )
    expected = "a, b 'c' \"d\" $HOME `id` \\ ;|e, 'f' $g \\|\"|1"
    archway("build")
    assert output_of(root, "gpu") == expected
    assert journal(root).levels() == ["miss"]

    archway("clean")
    archway("build", env={"ARCHWAY_DISABLE": "1"})
    assert output_of(root, "gpu") == expected


@pytest.mark.parametrize("name", ["a,b.cu", "$(x)/k.cu", "`x`.cu"])
def test_a_source_name_that_nvcc_would_mangle_is_refused(archway, tree, name):
    tree(
        {
            "archway.yaml": one_variant({"cuda": "12", "archs": "80"}, sources=["**/*.cu"]),
            name: KERNEL,
        }
    )
    assert f"nvcc can't compile {name}" in archway("build", status=2).stderr


def test_the_run_time_comes_from_the_variants_toolkit(archway, tree, nvcc):
    main = """
        #include <cuda_runtime_api.h>
        int printf(const char *, ...);
        int main(void) { printf("%d %s", CUDART_VERSION, cudaGetErrorName(cudaSuccess)); }
    """
    manifest = """
        variants:
          inside: {cuda: 12, archs: 80}
          beside: {cuda: 12, archs: 80, link: [cudart]}
        targets:
          app: {kind: program, sources: [main.c, k.cu]}
    """
    root = tree({"archway.yaml": manifest, "main.c": main, "k.cu": KERNEL})
    other = ":".join(str(path.parent) for path in toolkit_root(nvcc).glob("**/libcudart_static.a"))
    archway("build", env={"LIBRARY_PATH": other, "CPATH": toolkit_root(nvcc) / "include"})
    for variant, needed in ("inside", []), ("beside", ["libcudart.so.12"]):
        assert output_of(root, variant) == "12040 cudaSuccess"
        libraries = dynamic_entries(root / PLATFORM / variant / "app", "NEEDED")
        assert [name for name in libraries if "cuda" in name] == needed

    tree({"archway.yaml": manifest.replace("[cudart]", "[cusolver]")})
    assert 'has no library "cusolver"' in archway("build", status=2).stderr


def test_every_variant_is_checked_before_any_is_built(archway, tree):
    root = tree({**PROJECT, "archway.yaml": PROJECT["archway.yaml"].replace("80+PTX", "80 60")})
    assert archway("build", status=2).stderr.splitlines()[-2:] == [
        "archway.yaml:4:29: v13: CUDA 13.0 can't build sm_60 (it starts at sm_75)",
        '  CUDA 12.4 can; set "cuda: 12" or remove 60',
    ]
    assert not list(root.rglob("*.o")) and not (root / "dist").exists()


def test_a_variant_without_its_toolkit_is_skipped_unless_it_is_required(archway, tree):
    manifest = (
        PROJECT["archway.yaml"]
        .replace("cuda: 12,", "cuda: 12.3,")
        .replace("cuda: 13,", "cuda: 10,")
    )
    root = tree({**PROJECT, "archway.yaml": manifest})
    for arguments in ["v12"], ["--require-all"]:
        assert (
            "can't build v12: no CUDA 12.3 toolkit" in archway("build", *arguments, status=1).stderr
        )
    assert not (root / "dist").exists()

    messages = archway("build").stderr
    [line] = [line for line in messages.splitlines() if "v12" in line]
    assert line.startswith("archway: skipping v12: no CUDA 12.3 toolkit was found, only 12.4 and ")
    assert [variant["name"] for variant in index(root)["variants"]] == ["cpu"]
    archway("build", "--require-all", "--skip", "cuda")


def test_native_without_a_gpu_asks_for_a_list(archway, tree):
    tree({"archway.yaml": one_variant({"cuda": "13", "archs": "native"}), "k.cu": KERNEL})
    messages = archway("build", status=2, env={"CUDA_VISIBLE_DEVICES": "-1"}).stderr
    assert "native" in messages and "GPU" in messages


@pytest.mark.parametrize(
    "variable", ["CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT", "CONDA_PREFIX", "CUDACXX", "PATH"]
)
def test_where_toolkits_are_found(archway, tree, nvcc12, tmp_path, variable):
    tree({"archway.yaml": one_variant({"cuda": "12.4", "archs": "80"}), "k.cu": KERNEL})
    for folder, program in ("links", nvcc12), ("launchers", archway.path):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "nvcc").symlink_to(program)
    values = {
        "CUDACXX": nvcc12,
        "PATH": f"{tmp_path}/launchers:{tmp_path}/links:{os.environ['PATH']}",
    }
    env = {"ARCHWAY_TOOLCHAINS": None, variable: values.get(variable, toolkit_root(nvcc12))}
    assert planned_nvcc(archway, env=env) == nvcc12.resolve()


def test_the_first_toolkit_serves_any_and_the_newest_serves_a_version(
    archway, tree, nvcc12, tmp_path
):
    # No second 12.x is installed, so a script claims to be one.
    newer = f'#!/bin/sh\n"{nvcc12}" "$@" | sed "s/release 12.4, V12.4/release 12.99, V12.99/"\n'
    tree(
        {
            "newer/bin/nvcc": newer,
            "broken/bin/nvcc": "#!/bin/sh\necho no licence >&2\nexit 1\n",
            "k.cu": KERNEL,
        }
    )
    archway.env["ARCHWAY_TOOLCHAINS"] = f"{tmp_path}/broken:{toolkit_root(nvcc12)}:{tmp_path}/newer"
    for version, expected in ("any", nvcc12), ("12.4", nvcc12), ("12", tmp_path / "newer/bin/nvcc"):
        tree({"archway.yaml": one_variant({"cuda": version, "archs": "80"})})
        assert planned_nvcc(archway) == expected.resolve()
    tree({"archway.yaml": one_variant({"cuda": "10", "archs": "70"})})
    assert "broken/bin/nvcc can't be used: no licence" in archway("build").stderr


def test_a_link_to_a_wrapper_keeps_its_name(archway, tree, nvcc12, tmp_path):
    wrapper = f'#!/bin/sh\nexec "{nvcc12.parent}/${{0##*/}}" "$@"\n'
    tree({"tools/bin/wrapper": wrapper, "k.cu": KERNEL})
    tree({"archway.yaml": one_variant({"cuda": "any", "archs": "80"})})
    (tmp_path / "tools/bin/nvcc").symlink_to("wrapper")
    env = {"ARCHWAY_TOOLCHAINS": tmp_path / "tools"}
    assert planned_nvcc(archway, env=env) == tmp_path / "tools/bin/nvcc"


@pytest.mark.parametrize(
    "flags, added",
    [([], True), (["-Xptxas", "-v,-O1"], True), (["-O1"], False), (["-Xcompiler=-g,-O1"], False)],
)
def test_nvccs_host_code_is_optimised_unless_told_otherwise(archway, tree, flags, added):
    manifest = one_variant({"cuda": "12", "archs": "80"}, cuda={"flags": flags})
    tree({"archway.yaml": manifest, "k.cu": KERNEL})
    assert ("-O3" in archway("build", "--dry-run", "--json").json()["commands"][0]) == added


@pytest.mark.long
def test_link_time_optimised_device_code(archway, tree, device_code):
    manifest = one_variant({"cuda": "12", "archs": "lto_80"}, sources=["*.cu"])
    kernel = "__device__ int twice(int);\n__global__ void fill(int *p) { *p = twice(*p); }\n"
    twice = "__device__ int twice(int x) { return 2 * x; }\n"
    root = tree({"archway.yaml": manifest, "k.cu": kernel, "twice.cu": twice})
    archway("build")
    [linked] = root.glob(".archway/**/device_link.o")
    code = device_code(linked)["sm_80"]
    assert "_Z4fillPi" in code and ".text._Z5twicei" not in code


def test_a_toolkit_is_asked_only_once(archway, tree, nvcc, nvcc12, tmp_path):
    log = tmp_path / "log"
    tree({"tools/bin/nvcc": logging_wrapper(nvcc12, log), "k.cu": KERNEL})
    tree({"archway.yaml": one_variant({"cuda": "any", "archs": "80"})})
    archway.env["ARCHWAY_TOOLCHAINS"] = tmp_path / "tools"
    assert archway("build", "--dry-run", "--json").json()["variants"][0]["toolkit"] == "12.4"
    log.unlink()
    assert planned_nvcc(archway) == tmp_path / "tools/bin/nvcc"
    assert not log.exists()
    tree({"tools/bin/nvcc": logging_wrapper(nvcc, log)})
    assert archway("build", "--dry-run", "--json").json()["variants"][0]["toolkit"] == "13.0"


def pip_layout(nvcc, folder):
    """The toolkit's files as pip arranges them: no targets/, no lib64, no unversioned names."""
    root = toolkit_root(nvcc.resolve())
    files = next(root.glob("targets/*/include")).parent
    (folder / "bin").mkdir(parents=True)
    (folder / "lib").mkdir()
    shutil.copy(nvcc, folder / "bin")
    for name in "cudafe++", "ptxas", "fatbinary", "nvlink", "crt":
        (folder / "bin" / name).symlink_to(root / "bin" / name)
    (folder / "bin/nvcc.profile").write_text(
        "TOP = $(_HERE_)/..\nCICC_PATH = $(TOP)/nvvm/bin\n"
        "NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\n"
        "PATH += $(CICC_PATH):$(_HERE_):\n"
        'INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)\n'
        'LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"\n'
    )
    (folder / "nvvm").symlink_to(root / "nvvm")
    (folder / "include").symlink_to(files / "include")
    for name in "libcudart.so.13", "libcudadevrt.a":
        (folder / "lib" / name).symlink_to(files / "lib" / name)


def test_pips_layout_in_a_folder_with_a_space(archway, tree, nvcc, tmp_path):
    toolkit = tmp_path / "my env/lib/python3.12/site-packages/nvidia/cu13"
    pip_layout(nvcc, toolkit)
    manifest = one_variant(
        {"cuda": "13", "archs": "80"}, kind="program", output="app", link=["cudart"], rdc=True
    )
    source = (
        KERNEL + '#include <stdio.h>\nint main() { printf("%s", cudaGetErrorName(cudaSuccess)); }\n'
    )
    root = tree({"archway.yaml": manifest, "k.cu": source}, "project")
    archway("build", cwd=root, env={"ARCHWAY_TOOLCHAINS": tmp_path / "my env"})
    assert output_of(root, "gpu") == "cudaSuccess"
    assert dynamic_entries(root / PLATFORM / "gpu/app", "RPATH") == [
        "$ORIGIN:$ORIGIN/../lib/cuda-13.0"
    ]
