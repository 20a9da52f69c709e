"""archway inspect, on files that real compilers make. cuobjdump and readelf are the references."""

import random
import re
import shutil
import struct
import zipfile
import zlib
from collections import Counter
from pathlib import Path

import pytest

from support import hip, tools, write_tree
from support.device import listed_images, reported_images

KERNEL = "__global__ void {0}(int *p) {{ *p = 1; }}\nvoid run_{0}() {{ {0}<<<1, 1>>>(0); }}\n"


def gencode(*images):
    return [f"-gencode=arch=compute_{image.split('_')[1]},code={image}" for image in images]


@pytest.fixture(scope="module")
def built(new_archway, quicken, tmp_path_factory, nvcc, nvcc12):
    """A folder of CUDA objects, and the libraries and archives made from them."""
    folder = tmp_path_factory.mktemp("built")
    write_tree(folder, {f"{name}.cu": KERNEL.format(name) for name in ("a", "b")})
    program = quicken(new_archway(folder))

    def compile(compiler, source, output, *flags):
        program.plain(compiler, "-c", "-Xcompiler=-fPIC", source, "-o", output, *flags)

    compile(nvcc, "a.cu", "older.o", *gencode("sm_75", "sm_80"))
    compile(nvcc, "b.cu", "hopper.o", *gencode("sm_90a"), "--compress-mode=size")
    compile(nvcc, "a.cu", "family.o", *gencode("sm_100f", "compute_90a"))
    compile(nvcc12, "a.cu", "v12.o", *gencode("sm_60", "compute_80"), "-Xfatbin=-compress-all")
    compile(nvcc, "a.cu", "rdc.o", "-rdc=true", *gencode("sm_80", "compute_80", "lto_80"))
    program.plain(nvcc, "-shared", "-arch=sm_120", "older.o", "hopper.o", "-o", "libboth.so")
    program.plain(nvcc, "-shared", "-arch=sm_80", "rdc.o", "-o", "librdc.so")
    program.plain("ar", "rcs", "libboth.a", "older.o", "hopper.o")
    yield folder
    program.close()


def report(archway, *arguments, status=0):
    return archway("inspect", "--json", *arguments, status=status).json()


def standings(result):
    return {gpu["architecture"]: gpu["runs"] for gpu in result["gpus"]}


def wheel(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "name", ["older.o", "hopper.o", "family.o", "v12.o", "libboth.so", "librdc.so", "libboth.a"]
)
def test_images_are_those_of_cuobjdump(archway, built, cuobjdump, name):
    expected = listed_images(
        archway.plain(cuobjdump, "-all", "-lelf", "-lptx", built / name).stdout
    )
    assert expected and reported_images(report(archway, built / name)) == expected


@pytest.mark.long
@pytest.mark.parametrize("name", ["cublas", "cublasLt"])
def test_real_libraries(archway, nvcc, cuobjdump, name):
    library = next(tools.toolkit_root(nvcc).glob(f"**/lib{name}.so.13"))
    result = report(archway, library, "--require", "T4,A100,H100,RTX 5090")
    expected = listed_images(archway.plain(cuobjdump, "-all", "-lelf", "-lptx", library).stdout)
    assert reported_images(result) == expected
    assert standings(result)["70"] == "no"


def test_needs_no_toolkit_and_reads_at_a_glance(archway, built):
    text = archway("inspect", built / "older.o", env={"PATH": "/nowhere"}).stdout
    assert re.search(r"older\.o: object for linux-amd64, ", text)
    assert re.search(r"\n  sm_75 +1 +[\d.]+ KB", text)
    assert re.search(
        r"runs natively +75 +T4.*\n +80 +A100.*\n +86 .*\n +89 .*\n  doesn't run", text
    )
    assert "90 (H100)" in text and re.search(r"NVIDIA driver +580 \(CUDA 13.0\)", text)


def test_coverage_is_judged_per_container(archway, built):
    for name, gap in ("libboth.so", r"libboth\.so, container \d"), ("libboth.a", r"\(hopper\.o\)"):
        assert standings(report(archway, built / name))["80"] == "partly"
        refused = archway("inspect", built / name, "--require", "80,90", status=1).stderr
        assert "80 (A100) is not covered in 1 of 2 containers" in refused
        assert re.search(gap + r" \(kernel _Z1bPi\) has only sm_90a", refused)
        assert "(kernel _Z1aPi) has only sm_75 sm_80" in refused
    # nvcc's link adds a container for sm_120 with no kernel in it, which gives no coverage.
    assert standings(report(archway, built / "libboth.so"))["120"] == "no"


@pytest.mark.parametrize(
    ("name", "wanted", "covered"),
    [
        ("older.o", "75,8.0;sm_86 L40S, NVIDIA GeForce RTX 4090", True),
        ("older.o", "H100", False),
        ("older.o", "80+PTX", False),
        ("older.o", "Orin", False),
        ("older.o", "gfx1100", False),
        ("family.o", "H100 B200 B300 100f", True),
        ("family.o", "90-real", False),
        ("family.o", "90+PTX", False),
        ("family.o", "120", False),
        ("v12.o", "P100,P40,80+PTX,RTX 5090", True),
        ("v12.o", "V100", False),
        ("librdc.so", "80-real,H100", True),
        ("librdc.so", "75", False),
    ],
)
def test_require(archway, built, name, wanted, covered):
    result = report(archway, built / name, "--require", wanted, status=0 if covered else 1)
    assert result["ok"] == covered and bool(result["failures"]) != covered


def test_drivers(archway, built):
    v12 = built / "v12.o"
    result = report(archway, v12)
    assert result["driver"] == {"cuda": "12.0", "branch": 525}
    assert {gpu["architecture"]: gpu["driver"] for gpu in result["gpus"]}["90"]["branch"] == 550
    assert standings(report(archway, v12, "--driver=535", "--require=60"))["80"] == "driver_too_old"
    archway("inspect", v12, "--driver", "550.54.14", "--require", "A100")
    for gates, message in [
        (["--driver=535"], "needs driver 550 (CUDA 12.4) on 80 (A100)"),
        (["--driver=11.8"], "needs driver 525 (CUDA 12.0) or later"),
        (["--driver=550", "--require=B200"], "100 (B200) needs driver 570"),
    ]:
        assert message in archway("inspect", v12, *gates, status=1).stderr
    assert report(archway, built / "hopper.o")["driver"]["branch"] == 580


def test_relocatable_code(archway, built):
    (container,) = report(archway, built / "rdc.o")["files"][0]["containers"]
    assert container["role"] == "relocatable"
    assert sorted(image["kind"] for image in container["images"]) == ["cubin", "lto", "ptx"]
    containers = report(archway, built / "librdc.so")["files"][0]["containers"]
    assert {c["role"]: c["judged"] for c in containers} == {"linked": True, "link_input": False}


@pytest.mark.parametrize(
    ("option", "name"), [("-cubin", "sm_90a"), ("-ptx", "compute_90a"), ("-fatbin", "sm_90a")]
)
def test_device_code_alone(archway, any_nvcc, tree, option, name):
    tree({"k.cu": KERNEL.format("k")})
    archway.plain(any_nvcc, option, *gencode(name), "k.cu", "-o", "k.out")
    result = report(archway, "k.out", "--require", "H100")
    assert [image["name"] for image in result["architectures"]] == [name]
    assert result["files"][0]["containers"][0]["kernel"] == "_Z1kPi"
    assert standings(result)["100"] == "no"


def test_folders_wheels_and_thin_archives(archway, built, tree, tmp_path):
    expected = reported_images(report(archway, built / "libboth.so"))
    library = (built / "libboth.so").read_bytes()
    tree({"folder/notes.txt": "text\n", "folder/weights.pt": "PK\3\4 is not opened"})
    (tmp_path / "folder/libx.so.2.1").write_bytes(library)
    (tmp_path / "folder/libx.so").symlink_to("libx.so.2.1")
    (tmp_path / "folder/loop").symlink_to(".")
    assert [f["path"] for f in report(archway, "folder")["files"]] == ["folder/libx.so.2.1"]

    # The padding makes the member large enough to be unpacked to a scratch file.
    members = {"p/__init__.py": "", "p/libx.so": library + bytes(9 << 20)}
    for compression in zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED:
        result = report(archway, wheel(tmp_path / "p.whl", members, compression).name)
        assert [file["path"] for file in result["files"]] == ["p.whl(p/libx.so)"]
        assert reported_images(result) == expected

    archway.plain("ar", "rcT", "thin.a", built / "older.o")
    assert reported_images(report(archway, "thin.a")) == Counter(sm_75=1, sm_80=1)


def test_zip64_records(archway, built, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    members = {name: (built / name).read_bytes() for name in ("older.o", "hopper.o")}
    path = wheel(tmp_path / "wide.whl", members)
    assert b"PK\6\6" in path.read_bytes()
    assert reported_images(report(archway, path)) == Counter(sm_75=1, sm_80=1, sm_90a=1)


@pytest.mark.long
def test_a_wheel_over_4_gb(archway, built, tmp_path):
    path = tmp_path / "large.whl"
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("data.bin", "w", force_zip64=True) as member:
            for _ in range(65):
                member.write(bytes(64 << 20))
        archive.write(built / "older.o", "older.o", zipfile.ZIP_DEFLATED)
    result = report(archway, path)
    path.unlink()
    assert reported_images(result) == Counter(sm_75=1, sm_80=1)


def test_max_size_says_where_the_bytes_are(archway, built, tmp_path):
    path = wheel(tmp_path / "p.whl", {"p/libx.so": (built / "libboth.so").read_bytes()})
    archway("inspect", path, "--max-size", path.stat().st_size)
    refused = archway("inspect", path, "--max-size", path.stat().st_size - 1, status=1).stderr
    assert re.search(r"\n  p/libx\.so: .*, of which sm_75 [\d.]+ KB, sm_80 ", refused)
    assert "-compress-all" in refused and "1 B over the limit" in refused


def test_device_code_near_2_gb_is_flagged(archway, built, tmp_path):
    # The section is moved to the end of the file, where a hole stands in for one huge image.
    data, size = bytearray((built / "older.o").read_bytes()), 1900 << 20
    start = data.index(struct.pack("<IHH", 0xBA55ED50, 1, 16))
    (table,) = struct.unpack_from("<Q", data, 40)
    at = data.index(struct.pack("<Q", start), table)
    struct.pack_into("<QQ", data, at, len(data), 16 + 64 + size)
    data += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 64 + size)
    data += struct.pack("<HHIQ12xI32x", 2, 0x101, 64, size, 80)
    with open(tmp_path / "huge.o", "wb") as file:
        file.write(data)
        file.truncate(len(data) + size)
    (warning,) = report(archway, "huge.o")["warnings"]
    assert "at 2 GB its link fails" in warning and "sm_80 1.9 GB" in warning


@pytest.mark.parametrize("flags", [[], ["--offload-compress"], ["-fgpu-rdc"]])
def test_amd_code_objects(archway, hip_clang, tree, flags):
    tree({f"{n}.hip": hip.RUNTIME + f"__global__ void {n}(int *p) {{ *p = 1; }}\n" for n in "ab"})
    command = [*hip_clang, "-c", "-fPIC", "-nogpuinc", "-nogpulib", "-mcode-object-version=6"]
    archway.plain(*command, *flags, *hip.offload("gfx90a:xnack+", "gfx11-generic"), "a.hip")
    archway.plain(*command, *flags, *hip.offload("gfx90a", "gfx1100"), "b.hip")
    paths = ["a.o", "b.o"]
    if "-fgpu-rdc" not in flags:
        archway.plain("gcc", "-shared", *paths, "-o", "libk.so")
        paths = ["libk.so"]
    result = report(archway, *paths, "--require", "RX 7900 XTX,gfx90a:xnack+")
    containers = [c for file in result["files"] for c in file["containers"]]
    assert [sorted(image["name"] for image in c["images"]) for c in containers] == [
        ["gfx11-generic", "gfx90a:xnack+"],
        ["gfx1100", "gfx90a"],
    ]
    compression = "zstd" if "--offload-compress" in flags else None
    assert {image["compression"] for c in containers for image in c["images"]} == {compression}
    runs, best = standings(result), "jit" if "-fgpu-rdc" in flags else "native"
    assert (runs["gfx1100"], runs["gfx1101"], runs["gfx1030"]) == (best, "partly", "no")
    assert runs["gfx90a:xnack+"] == best
    archway("inspect", *paths, "--require", "MI250X", status=1)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_of_a_compressed_bundle(archway, tmp_path, version):
    def bundle(target):
        name = f"hipv4-amdgcn-amd-amdhsa--{target}".encode()
        table = struct.pack("<QQQQ", 1, 56 + len(name), 100, len(name))
        plain = hip.BUNDLE_MAGIC + table + name + bytes(100)
        packed = zlib.compress(plain)
        sizes = {
            1: struct.pack("<I", len(plain)),
            2: struct.pack("<II", 24 + len(packed), len(plain)),
            3: struct.pack("<QQ", 32 + len(packed), len(plain)),
        }
        return b"CCOB" + struct.pack("<HH", version, 0) + sizes[version] + bytes(8) + packed

    (tmp_path / "k.hipfb").write_bytes(bundle("gfx942") + bytes(13) + bundle("gfx1201"))
    names = [image["name"] for image in report(archway, "k.hipfb")["architectures"]]
    assert names == ["gfx942", "gfx1201"]


def test_host_facts_are_those_of_readelf(archway, tree):
    source = "#include <string>\nstd::string text(int n) { return std::string(n, 'x'); }\n"
    tree({"x.cpp": source, "main.c": "int main(void) { return 0; }\n"})
    flags = "-Wl,-soname=libx.so.1,-rpath=$ORIGIN/a:/b,--enable-new-dtags,-z,execstack"
    archway.plain("g++", "-shared", "-fPIC", "x.cpp", flags, "-o", "libx.so.1")
    flags = "-Wl,--no-as-needed,-rpath=/c,--disable-new-dtags"
    archway.plain("gcc", "main.c", flags, "libx.so.1", "-o", "app")
    result = report(archway, "libx.so.1", "app")
    library, program = result["files"]
    assert (library["kind"], library["soname"]) == ("library", "libx.so.1")
    assert (library["runpath"], library["rpath"], program["rpath"]) == ("$ORIGIN/a:/b", None, "/c")
    assert program["kind"] == "program" and "ld-linux" in program["interpreter"]
    assert library["executable_stack"] and not program["executable_stack"]
    assert "libx.so.1 asks for an executable stack" in result["warnings"][0]
    assert "libstdc++.so.6" in result["libraries"] and "libx.so.1" not in result["libraries"]
    for file in library, program:
        text = archway.plain("readelf", "-dVW", "--dyn-syms", file["path"]).stdout
        assert file["needed"] == re.findall(r"\(NEEDED\).*\[(.*)\]", text)
        needs = file["version_needs"]
        assert [need["version"] for need in needs] == re.findall(r"Name: (\S+) +Flags", text)
        assert all(f" {need['symbol']}@{need['version']} " in text for need in needs)
    assert (result["glibc"]["file"], result["glibc"]["symbol"]) == ("app", "__libc_start_main")
    assert result["glibcxx"]["version"].startswith("3.4.")

    # The loader needs no section table, so neither does this.
    data = bytearray(Path(archway.cwd, "libx.so.1").read_bytes())
    struct.pack_into("<Q", data, 40, 0)
    Path(archway.cwd, "bare.so").write_bytes(data)
    assert report(archway, "bare.so")["files"][0]["version_needs"] == library["version_needs"]


@pytest.mark.parametrize("page", [4096, 65536])
def test_arm64_alignment(archway, tool, tree, page):
    tree({"x.c": "int x(void) { return 1; }\n"})
    archway.plain(tool("aarch64-linux-gnu-gcc"), "-shared", "x.c", f"-Wl,-z,max-page-size={page}")
    result = report(archway, "a.out")
    assert (result["platforms"], result["files"][0]["alignment"]) == (["linux-arm64"], page)
    assert ["64 KiB pages" in warning for warning in result["warnings"]] == [True] * (page == 4096)


@pytest.fixture
def windows(archway, tool, tree, built, tmp_path):
    """There is no nvcc for Windows here, so MinGW's linker gets a real fatbin to carry."""
    archway.plain("objcopy", "-Obinary", "--only-section=.nv_fatbin", built / "older.o", "fatbin")
    tree(
        {
            "code.s": '.section .nv_fatb,"dr"\n.incbin "fatbin"\n',
            "k.c": "__declspec(dllexport) int k(void) { return 0; }\n",
            "main.c": "int k(void);\nint main(void) { return k(); }\n",
        }
    )
    compiler = tool("x86_64-w64-mingw32-gcc")
    archway.plain(compiler, "-c", "code.s")
    archway.plain(compiler, "-shared", "-s", "k.c", "code.o", "-o", "k.dll")
    archway.plain(compiler, "main.c", "k.dll", "-o", "app.exe")
    return tmp_path


def test_windows_files(archway, windows):
    result = report(archway, "k.dll", "app.exe", "code.o", "--require", "75,80")
    assert result["platforms"] == ["windows-amd64"]
    assert [file["kind"] for file in result["files"]] == ["library", "program", "object"]
    assert reported_images(result) == Counter(sm_75=2, sm_80=2)
    assert result["files"][0]["soname"] == "k.dll" and "k.dll" in result["files"][1]["needed"]
    assert "KERNEL32.dll" in result["libraries"] and "k.dll" not in result["libraries"]


def test_damaged_input_is_named_and_never_a_crash(archway, built, windows, tmp_path):
    archway.plain("gcc", "-shared", built / "v12.o", "-o", "small.so")
    wheel(tmp_path / "p.whl", {"p/k.o": (built / "hopper.o").read_bytes()})
    paths = [built / "rdc.o", built / "libboth.a", tmp_path / "small.so", tmp_path / "p.whl"]
    chance = random.Random(1)
    for folder in "cut", "changed":
        (tmp_path / folder).mkdir()
    for path in [*paths, windows / "k.dll", windows / "fatbin"]:
        data = path.read_bytes()
        for size in 70, len(data) // 2, len(data) - 9:
            (tmp_path / f"cut/{size}-{path.name}").write_bytes(data[:size])
        for number in range(150):
            changed = bytearray(data)
            for _ in range(len(data) // 500 + 1):
                changed[chance.randrange(len(data))] = chance.choice([0, 1, 0x7F, 0xFF])
            (tmp_path / f"changed/{number}-{path.name}").write_bytes(changed)

    refused = archway("inspect", "cut", status=1).stderr
    for path in (tmp_path / "cut").iterdir():
        assert f"archway: cut/{path.name}: " in refused
    archway("inspect", "-v", "changed", "--max-size=1", "--require=80", status=1)
    assert report(archway, "changed", status=1)["problems"]
    shutil.rmtree(tmp_path / "changed")


def test_a_wheel_with_a_wrong_checksum_or_path(archway, built, tmp_path):
    content = (built / "older.o").read_bytes()
    path = wheel(tmp_path / "p.whl", {"p/k.o": content}, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"_Z1aPi", b"_Z1cPi"))
    assert "p.whl: p/k.o is damaged" in archway("inspect", "p.whl", status=1).stderr
    wheel(path, {"p/../../k.o": content})
    refused = archway("inspect", "p.whl", status=1).stderr
    assert 'p.whl: the path "p/../../k.o" leaves the archive' in refused


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "needs a file, folder or wheel"),
        ([".", "--require", "H1000"], 2, 'did you mean "H100"'),
        ([".", "--require", ","], 2, "the list of GPUs is empty"),
        ([".", "--driver", "new"], 2, "not the version of an NVIDIA driver"),
        ([".", "--max-size", "big"], 2, "not a size"),
        ([".", "--require", "80"], 1, "there is no CUDA device code"),
        (["absent.so"], 1, "can't read absent.so"),
        (["notes.txt"], 1, "notes.txt: not an object, archive"),
    ],
)
def test_mistakes(archway, tree, arguments, status, message):
    tree({"notes.txt": "text\n"})
    assert message in archway("inspect", *arguments, status=status).stderr


def test_a_vendors_library_is_judged_whole(archway, built, tree):
    objects = [built / "older.o", built / "hopper.o"]
    archway.plain("gcc", "-shared", *objects, "-Wl,-soname=libcublas.so.13", "-o", "named.so")
    tree({"entry.c": "int cublasCreate_v2(void) { return 0; }\n"})
    archway.plain("gcc", "-shared", *objects, "entry.c", "-o", "static.so")
    for name in "named.so", "static.so":
        archway("inspect", name, "--require", "75,90")
        assert "no code for it" in archway("inspect", name, "--require", "100", status=1).stderr
