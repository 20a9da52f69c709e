"""The GPU, as its driver reports it without Archway's help, and a toolkit for it."""

from __future__ import annotations

import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from gpu_check.session import LAUNCH_SECONDS, Failure, Session, expect

ASK_DRIVER = """
import ctypes, json, uuid
cuda = ctypes.CDLL("libcuda.so.1")
def call(name, *arguments):
    if code := getattr(cuda, name)(*arguments):
        raise SystemExit(f"{name} gave error {code}")
def number(name, *arguments):
    value = ctypes.c_int()
    call(name, ctypes.byref(value), *arguments)
    return value.value
call("cuInit", 0)
device = number("cuDeviceGet", 0)
name, identity = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
call("cuDeviceGetName", name, 256, device)
call("cuDeviceGetUuid", identity, device)
major, minor = (number("cuDeviceGetAttribute", which, device) for which in (75, 76))
print(json.dumps([name.value.decode(), major * 10 + minor, number("cuDriverGetVersion"),
                  f"GPU-{uuid.UUID(bytes=identity.raw)}", number("cuDeviceGetCount")]))
"""


def version_of(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split(".")[:2])


@dataclass(frozen=True)
class Gpu:
    name: str
    arch: int  # 90
    cuda: str  # the newest that its driver supports: "13.0"
    driver: str  # "580.65.06"
    uuid: str
    real: bool

    @staticmethod
    def assumed() -> Gpu:
        return Gpu("H100", 90, "13.0", "", "", real=False)

    def describe(self) -> str:
        if not self.real:
            return f"No GPU: **no kernel was launched**. Assumed sm_{self.arch}, CUDA {self.cuda}"
        return f"{self.name} (sm_{self.arch}), driver {self.driver} (CUDA {self.cuda})"


def driver_release(session: Session) -> str:
    if shutil.which("nvidia-smi"):
        query = ["--query-gpu=driver_version", "--format=csv,noheader"]
        text = session.run("nvidia-smi", *query, check=False).stdout
    else:
        file = Path("/proc/driver/nvidia/version")
        text = file.read_text() if file.exists() else ""
    found = re.search(r"\b\d{3}(\.\d+)+", text)
    return found[0] if found else "of unknown release"


def find_gpu(session: Session) -> Gpu:
    """The first visible one. The others are hidden from then on."""
    asked = session.run(sys.executable, "-c", ASK_DRIVER, check=False, seconds=LAUNCH_SECONDS)
    if asked.returncode:
        why = (asked.stderr.strip() or f"exit {asked.returncode}").splitlines()[-1]
        raise Failure(f"no NVIDIA GPU answers ({why})\n  --no-gpu does all but launch kernels")
    name, arch, cuda, uuid, count = json.loads(asked.stdout)
    if count > 1:
        session.env["CUDA_VISIBLE_DEVICES"] = uuid
    version = f"{cuda // 1000}.{cuda % 1000 // 10}"
    return Gpu(name, arch, version, driver_release(session), uuid, real=True)


@dataclass(frozen=True)
class Toolkit:
    nvcc: Path
    host_compiler: str
    release: str  # "13.0.88"
    archs: list[str]  # "90", "90a"

    @property
    def version(self) -> str:
        return ".".join(self.release.split(".")[:2])

    def plain_archs(self) -> list[int]:
        jetsons = {53, 62, 72, 87, 88, 101, 110}
        return sorted({int(arch) for arch in self.archs if arch.isdigit()} - jetsons)

    def older(self, gpu: Gpu) -> list[int]:
        """Of earlier generations, oldest first."""
        return [arch for arch in self.plain_archs() if arch // 10 < gpu.arch // 10]

    def later(self, gpu: Gpu) -> list[int]:
        return [arch for arch in self.plain_archs() if arch // 10 > gpu.arch // 10]


def find_toolkit(session: Session, gpu: Gpu, wanted: str | None) -> Toolkit:
    found = []
    for entry in json.loads(session.archway("toolchains", "--json").stdout)["cuda"]:
        if entry["problem"] or str(gpu.arch) not in entry["archs"]:
            continue
        version = version_of(entry["version"])
        hosts = [p["host_compiler"] for p in entry["platforms"] if p["host_compiler"]]
        named = not wanted or f"{entry['version']}.".startswith(f"{wanted}.")
        if hosts and named and 12 <= version[0] <= version_of(gpu.cuda)[0]:
            found.append(Toolkit(Path(entry["path"]), hosts[0], entry["version"], entry["archs"]))
    expect(
        found,
        f"no CUDA {wanted or '12 or 13'} toolkit suits sm_{gpu.arch} and a CUDA {gpu.cuda} driver\n"
        '  "archway toolchains" lists those that were found; ARCHWAY_TOOLCHAINS adds more',
    )
    return max(found, key=lambda toolkit: version_of(toolkit.release))
