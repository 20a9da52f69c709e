"""Valid inputs for each fuzz harness to start from. Installed compilers make the binary ones."""

from __future__ import annotations

import io
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
NVCC = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
SOURCES = {
    "a.c": 'int puts(const char *);\nstatic int n;\nint f(void) { return puts("a") + n++; }\n',
    "k.cu": "static __device__ int n;\n__global__ void k(int *p) { *p = n++; }\n",
    "k.hip": "__attribute__((global)) void k(int *p) { *p = 1; }\n",
}
LIBRARY = "gcc -shared -fPIC -s a.c -Wl,-soname,liba.so,-rpath,/old,-z,noseparate-code -o out"
HIP = "clang -x hip k.hip -nogpulib -nogpuinc --offload-arch=gfx900 --offload-arch=gfx90a:xnack+"
CUDA = f"{NVCC} k.cu -arch=sm_80"

# Each writes the file "out", or else prints its seed.
COMMANDS = {
    "elf": ["gcc -c a.c -o out", LIBRARY, f"{CUDA} -dc -o out", f"{CUDA} -cubin -o out"],
    "elf-edit": [LIBRARY],
    "pe": [
        "x86_64-w64-mingw32-gcc -c a.c -o out",
        "x86_64-w64-mingw32-gcc -shared -s a.c -o out.dll",
    ],
    "device-code": [
        f"{CUDA} -fatbin -o out",
        f"{CUDA} -fatbin -Xfatbin=-compress-all -o out",
        f"{CUDA} -ptx -o out",
        f"{HIP} -c --cuda-device-only -o out",
    ],
    "archives": ["ar rc out a.c k.cu"],
    "plans": [f"{CUDA} -c -MD -o k.o --dryrun", f"{HIP} -c -MD -o k.o -### -v"],
    "sources": ["gcc -E a.c"],
    "messages": ["gcc -MM a.c", "gcc -c a.c -Wmissing-prototypes -fdiagnostics-color=always"],
}

EVENT = {"kind": "compile", "unit": "k.cu", "outcome": "ran", "start": 1.0, "wall_seconds": 2.0}
PART = {"kind": "ptxas", "arch": "sm_80", "nested": True, "executed": True, "root": 1, "cores": 1}
JOURNAL = [
    {"journal": 1, "start": 1.0, "time": 1e9},
    {**EVENT, **PART, "id": 2, "cpu_seconds": 1.5, "peak_memory": 900, "budget_memory": 1000},
    {**EVENT, "id": 1, "needs": [2], "level": "miss", "why": "file: /a.h\nwas: 1\nnow: 2\n"},
    {"end": 4.0, "command": "make", "folders": ["/absent"]},
]
VARIANT = {"name": "v", "backend": "cuda", "toolkit": "12.4", "cpu": ["avx2"], "archs": ["80"]}
PAYLOAD = {"path": "v/app", "size": 1, "sha256": "0" * 64, "executable": True, "variants": ["v"]}
TEXTS = {
    "commands": [
        "-c a.c -o a.o -O2 -MD -MF a.d -MT a -Iinc -DA='b c' -x c++ -Wp,-MD,x -march=native",
        "-c k.cu -gencode arch=compute_80,code=sm_80 -Xcompiler -m64,-g -t4 -ccbin g++ -optf f",
        "-x hip -c k.hip --offload-arch=gfx90a -fgpu-rdc -parallel-jobs=2 -Xarch_host -m64 @f",
    ],
    "sources": [
        '# 1 "/scratch/a.cu" 3\nnamespace { auto s = R"x(a")x"; int n = __builtin_LINE(); }\n',
        '#include "/scratch/a.h"\n#if __has_include(<b.h>) /* __DATE__ */\n#pragma GCC target\n',
    ],
    "messages": ["a\\ b.o: /scratch/$$a\\#.c \\\n b.h\n\nb.h:\n", '# 1 "/scratch/a.c"\n'],
    "settings": ["cache: ~/c\ncache_size: 1.5G\nmemory: 80%\nverify: 5%\nbase_dir: [&a a, *a]\n"],
    "words": [
        "80 8.6+PTX sm_90a;100f,86(80) lto_80 75-virtual",
        "-gencode arch=compute_80,code=[sm_80,compute_80] Ampere+Tegra all-major",
        "gfx90a:xnack+;--offload-arch=gfx1030 gfx11-generic",
        "T4,RTX 4090,MI300X",
        "src/**/*.{c,cu}[!a-z]?",
        "a.b.c={d: [e]}",
        "1.5 GiB",
    ],
    "journal": ["".join(json.dumps(line) + "\n" for line in JOURNAL)],
    "logs": [
        "# ninja log v7\n0\t90\t1700000000000000000\ta.o\tab\n90\t99\t1700000000000000001\ta\tcd\n",
        '[{"name":"set","ph":"B","ts":1,"args":{"functionArgs":"a","location":"x:1"}},\n'
        '{"ph":"E","ts":9000}]',
    ],
    "select": [
        "platform=linux-amd64 cpu=x86-64-v3 gpu=86,gfx90a:xnack- driver=550.54 l4t=36.4\n"
        "archway-variants\t1\nplatform\tlinux-amd64\nvariant\tg\nbackend\tcuda\ntoolkit\t12.4\n"
        "need-driver\t12.0\nneed-code\tsm_80@12.0\tcompute_90@12.4\nneed-jetpack\t6\nvariant\tr\n"
        "backend\trocm\nneed-code\tgfx90a\nneed-blas\tgfx90a\nneed-data\tgfx90a\td\nvariant\tc\n"
        "backend\tcpu\nneed-cpu\tavx2\nfile\tc/app\nend\n"
    ],
    "indexes": [
        json.dumps({"version": 1, "variants": [{**VARIANT, "files": ["v/app"], "overlay": "o"}]}),
        json.dumps({"version": 1, "project": "a", "files": [PAYLOAD]}),
    ],
    "wheel-text": [
        "a_b-1.0-1-cp39.cp310-abi3-linux_x86_64.whl",
        "Tag: py3-none-any\r\nRequires-Dist: a.b[c]>=2;\r\n python_version<'4'\r\n\r\nText\r\n",
        '"a,""b.py",sha256=AAAA,3\r\na.dist-info/RECORD,,\n',
    ],
}
PATTERNS = {
    "manifest": ["examples/*/archway.yaml"],
    "init": ["examples/*/CMakeLists.txt", "examples/runners/src/*/*.c*"],
}


def counted(content: bytes) -> bytes:
    return struct.pack("<I", len(content)) + content + b"\0"


def zipped() -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a/k.ptx", ".version 8.0\n.target sm_80\n.entry k\n", zipfile.ZIP_DEFLATED)
        archive.writestr("a/lib.a", "!<arch>\n")
    return file.getvalue()


def compressed_bundle() -> bytes:
    name = b"hipv4-amdgcn-amd-amdhsa--gfx90a"
    plain = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 0, 8, len(name)) + name
    return struct.pack("<4sHHI8x", b"CCOB", 1, 0, len(plain)) + zlib.compress(plain)


ONE = struct.pack("<I", 1)
FACT = bytes(4) + counted(b"a.h") + bytes(40 + 32)
RESULT = bytes(32) + counted(b"record") + ONE + bytes(72)
BYTES = {
    "archives": [zipped()],
    "device-code": [compressed_bundle()],
    "loader-cache": [
        b"glibc-ld.so.cache1.1" + struct.pack("<2I20x3I12x", 1, 15, 3, 77, 72) + b"/lib/libc.so.6\0"
    ],
    "cache": [
        bytes(8) + counted(b"") * 2 + ONE + bytes(36) + ONE + FACT,
        ONE + FACT + ONE + counted(b"a.o") + bytes(32) + ONE + bytes(4),
        ONE + ONE + bytes(32),
        b"size 10\nlevel.object 2\n",
    ],
    "remote": [ONE + bytes(32) + RESULT, struct.pack("<IIQ", len(RESULT), 1, 1) + RESULT],
}


def made_by(command: str) -> list[bytes]:
    words = command.split()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in SOURCES.items():
            Path(folder, name).write_text(text)
        found = shutil.which(words[0])
        done = found and subprocess.run(
            words, cwd=folder, env={**os.environ, "TMPDIR": folder}, capture_output=True
        )
        if not done or done.returncode:
            print(f"there is no seed from: {command}", file=sys.stderr)
            return []
        printed = (done.stdout + done.stderr).replace(folder.encode(), b"/scratch")
        return [path.read_bytes() for path in Path(folder).glob("out*")] or [printed]


def seeds_of(name: str, compile_them: bool = True) -> list[bytes]:
    seeds = [text.encode() for text in TEXTS.get(name, [])] + BYTES.get(name, [])
    for pattern in PATTERNS.get(name, []):
        seeds += [path.read_bytes() for path in sorted(REPOSITORY.glob(pattern))]
    for command in COMMANDS.get(name, []) if compile_them else []:
        seeds += made_by(command)
    return seeds
