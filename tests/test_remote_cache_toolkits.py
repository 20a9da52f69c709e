"""Hits between machines that keep a toolkit in different folders, and where there must be none."""

import shutil

import pytest

from support import write_tree
from support.hip import RUNTIME, code_objects
from support.projects import journal
from support.team import served
from support.tools import copy_toolkit, toolkit_root

SHARED = "int first();\n{}\ninline __device__ float twice(float x) {{ return x * {}; }}\n"
HOST_EDIT = "\n\nint declared_later(int);\ninline int host_only() { return 7; }\n"
HEAVY = """
    #include "shared.h"
    template <int N> __global__ void __launch_bounds__(64) k(float *p) {
        float x = *p;
    #pragma unroll
        for (int i = 0; i < 120; i++) x = sinf(x) / p[i + N];
        *p = twice(x);
    }
    void launch(float *p) { k<1><<<1, 1>>>(p); k<2><<<1, 1>>>(p); }
    """
LIGHT = '#include "shared.h"\n__global__ void k(float *p) { *p = twice(*p); }\n'
MANIFEST = """
    variants: {gpu: {cuda: any, archs: 80}}
    targets: {k: {kind: shared, sources: [k.cu]}}
    """


@pytest.fixture(
    scope="module", params=["nvcc-13.0", pytest.param("nvcc-12.4", marks=pytest.mark.long)]
)
def two_nvccs(request, tool, tmp_path_factory):
    """One toolkit where it is installed, and a copy that is reached through a link."""
    nvcc, folder = tool(request.param), tmp_path_factory.mktemp("toolkits")
    copy_toolkit(nvcc, folder / "copy")
    (folder / "cuda").symlink_to("copy")
    yield nvcc, folder / "cuda/bin/nvcc"
    shutil.rmtree(folder)


def tools_run(events):
    return {event.kind for event in events.where(executed=True)}


def test_every_level_crosses_machines(machine, nginx, two_nvccs, device_code):
    def compile_on_new_machine(nvcc, edit):
        files = {"k.cu": LIGHT, "shared.h": SHARED.format(edit, 2)}
        archway = machine(files, nginx.env | {"ARCHWAY_FINGERPRINT": "always"})
        return archway.cwd, archway(nvcc, "-MD", "-c", archway.cwd / "k.cu")  # as CMake names it

    here, there = two_nvccs
    first, _ = compile_on_new_machine(here, "")
    second, result = compile_on_new_machine(there, "")
    assert served(result) == "remote" and not tools_run(result.events)
    assert (second / "k.o").read_bytes() == (first / "k.o").read_bytes()
    depfile = (second / "k.d").read_text()
    assert f"{toolkit_root(here)}/" not in depfile and f"{toolkit_root(there)}/" in depfile

    _, result = compile_on_new_machine(there, "// a comment")
    assert served(result) == "step"
    assert tools_run(result.events) == {"plan", "probe", "preprocess"}

    edited, result = compile_on_new_machine(there, HOST_EDIT)
    assert served(result) == "fingerprint"
    assert not {"cicc", "ptxas"} & tools_run(result.events)
    assert device_code(edited / "k.o") == device_code(first / "k.o")


@pytest.mark.long
def test_shared_costs_tell_a_new_machine_that_a_fingerprint_pays(machine, s3, nvcc, device_code):
    def build(edit, factor=2):
        files = {"archway.yaml": MANIFEST, "k.cu": HEAVY, "shared.h": SHARED.format(edit, factor)}
        archway = machine(files, s3 | {"ARCHWAY_TOOLCHAINS": toolkit_root(nvcc)})
        archway("build")
        [library] = archway.cwd.glob("dist/*/gpu/libk.so")
        return journal(archway.cwd).levels(), device_code(library)

    first, edited, changed = build(""), build(HOST_EDIT), build(HOST_EDIT, 3)
    assert (first[0], edited[0], changed[0]) == (["miss"], ["fingerprint"], ["miss"])
    assert first[1] == edited[1] != changed[1]


@pytest.mark.long
def test_build_needs_no_compile_and_no_trial(machine, s3, two_nvccs):
    files = {"archway.yaml": MANIFEST, "k.cu": LIGHT, "shared.h": SHARED.format("", 2)}
    for nvcc in two_nvccs:
        archway = machine(files, s3 | {"ARCHWAY_TOOLCHAINS": toolkit_root(nvcc)})
        archway("build")
    events = journal(archway.cwd)
    assert events.levels() == ["object"]
    assert tools_run(events) <= {"probe", "link"}
    assert events.where(kind="probe", remote=True)


@pytest.mark.long
def test_a_hit_is_what_plain_nvcc_makes_there(machine, mount, two_nvccs):
    files = {"k.cu": LIGHT, "shared.h": SHARED.format("", 2)}

    def compile_with(nvcc, *flags):
        result = machine(files, mount | {"ARCHWAY_VERIFY": 1})(nvcc, "-c", "k.cu", *flags)
        return served(result), [event.verdict for event in result.events if event.verdict]

    here, there = two_nvccs
    compile_with(here, "-g")
    assert compile_with(there, "-g") == ("remote", ["same"])
    compile_with(here, "-lineinfo")  # it names the toolkit's headers
    assert compile_with(there, "-lineinfo")[0] == "miss"


@pytest.mark.long
def test_a_profile_that_names_its_folder_and_a_changed_tool(machine, mount, nvcc, tmp_path):
    one, two = (toolkit_root(copy_toolkit(nvcc, tmp_path / n)) for n in ("one", "two"))
    files = {"k.cu": "__global__ void k(int *p) { *p = 1; }"}

    def compile_with(top):
        return served(machine(files, mount)(top / "bin/nvcc", "-ptx", "k.cu"))

    assert [compile_with(one), compile_with(two)] == ["miss", "remote"]
    for top in one, two:
        with (top / "bin/nvcc.profile").open("a") as profile:
            profile.write(f'INCLUDES += "-I{one}/extra" $(_SPACE_)\n')
    assert [compile_with(one), compile_with(two)] == ["step", "step"]
    cicc = two / "nvvm/bin/cicc"
    changed = cicc.read_bytes() + b"another release"
    cicc.unlink()
    cicc.write_bytes(changed)
    cicc.chmod(0o755)
    assert compile_with(two) == "miss"


# The rules for keys don't depend on the compiler, so the rest use gcc and a toolkit of one header.
VALUE = "#include <value.h>\nint v = VALUE; const char *f(void) { return where(); }\n"


@pytest.fixture
def toolkit(tmp_path):
    def make(name, value=1):
        header = f"#define VALUE {value}\nstatic const char *where(void) {{ return __FILE__; }}\n"
        return write_tree(tmp_path / name, {"bin/nvcc.profile": "", "include/value.h": header})

    return make


@pytest.fixture
def compiled(machine, mount):
    """How a new machine came by the object. A hit must be the plain compiler's."""

    def run(source, *flags, compiler="gcc", **env):
        archway = machine({"a.c": source}, mount | {"ARCHWAY_VERIFY": 1} | env)
        return served(archway(compiler, "-c", "a.c", *flags))

    return run


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_content_decides_and_not_the_place(compiled, toolkit, tool, compiler):
    tops = toolkit("one"), toolkit("longer-name"), toolkit("changed", 2)
    ways = [compiled(VALUE, "-g", f"-I{top}/include", compiler=tool(compiler)) for top in tops]
    assert ways == ["miss", "remote", "miss"]


def test_a_link_that_leads_to_another_toolkit(compiled, toolkit, tmp_path):
    """gcc lists a system header by its real path, which here lies under the other argument."""
    one, two, changed = toolkit("1"), toolkit("2"), toolkit("3", 2)
    ways = []
    for top, target in (one, one), (two, changed):
        link = tmp_path / f"link-to-{target.name}"
        link.symlink_to(target)
        ways.append(compiled(VALUE, f"-I{top}/bin", "-isystem", link / "include"))
    assert ways == ["miss", "miss"]


@pytest.mark.parametrize("way", ["source", "define", "configuration"])
def test_a_spelled_folder_ties_the_result_to_it(compiled, toolkit, tmp_path, way):
    """Both compiles read the first toolkit's header, which the second toolkit no longer equals."""
    one, two = toolkit("one"), toolkit("two")
    source, flags = VALUE, []
    if way == "source":
        source = VALUE.replace("<value.h>", f'"{one}/include/value.h"')
    elif way == "define":
        source, flags = VALUE.replace("<value.h>", "NAME"), [f'-DNAME="{one}/include/value.h"']
    else:
        write_tree(tmp_path, {"tools/specs": f"*cpp:\n+ -I{one}/include\n\n"})
        flags = [f"-B{tmp_path}/tools/"]
    assert compiled(source, *flags, f"-I{one}/bin") == "miss"
    assert compiled(source, *flags, f"-I{one}/bin") == "remote"
    toolkit("one", 2)
    assert compiled(source, *flags, f"-I{two}/bin") == "miss"


def test_the_setting_and_its_default(machine, mount, toolkit):
    top = toolkit("one")

    def names_in_object(env):
        archway = machine({"a.c": VALUE}, env)
        archway("gcc", "-c", "a.c", f"-I{top}/include")
        data = (archway.cwd / "a.o").read_bytes()
        return b"/archway/cuda/include/value.h" in data, bytes(top) in data

    mapped, plain = (True, False), (False, True)
    assert names_in_object(mount) == names_in_object({"ARCHWAY_MAP_TOOLKITS": 1}) == mapped
    assert names_in_object({}) == names_in_object(mount | {"ARCHWAY_MAP_TOOLKITS": 0}) == plain


@pytest.fixture
def rocm(hip_bitcode, tmp_path):
    def make(name):
        shutil.copytree(hip_bitcode, tmp_path / name / "amdgcn/bitcode")
        return tmp_path / name

    return make


def compile_hip(machine, env, clang, *flags, host_code=""):
    source = RUNTIME + "__global__ void fill(int *p) { *p = 1; }\n" + host_code
    archway = machine({"k.hip": source}, env | {"ROCM_PATH": None})
    result = archway(clang, "-nogpuinc", "--offload-arch=gfx900", "-c", "k.hip", *flags)
    return served(result), code_objects(archway.cwd / "k.o")


def test_rocm_in_another_folder(machine, mount, rocm, tool):
    env, clang = mount | {"ARCHWAY_FINGERPRINT": "always"}, tool("clang++-19")
    one, two = (f"--rocm-path={rocm(name)}" for name in ("one", "two"))
    first, second = (compile_hip(machine, env, clang, flag) for flag in (one, two))
    edited = compile_hip(machine, env, clang, two, host_code=HOST_EDIT)
    assert (first[0], second[0], edited[0]) == ("miss", "remote", "fingerprint")
    assert first[1] == second[1] == edited[1] != {}


def test_a_rocm_that_clang_finds_by_itself_stays_where_it_is(machine, mount, rocm, tool, tmp_path):
    found, other = rocm("system/opt/rocm"), rocm("other")

    def compile_beside(top):
        flags = [f"--sysroot={tmp_path}/system", f"-I{top}/include"]
        return compile_hip(machine, mount, tool("clang++-19"), *flags)[0]

    assert [compile_beside(top) for top in (found, found)] == ["miss", "remote"]
    assert compile_beside(other) != "remote"
