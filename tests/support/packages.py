"""Making and checking wheels, for the tests and benchmarks of `archway package`."""

import base64
import csv
import email
import hashlib
import io
import itertools
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

PYTHON_TAG = f"cp{sys.version_info.major}{sys.version_info.minor}"

EXTENSION = """
#include <Python.h>
int answer(void);
static PyObject *call(PyObject *self, PyObject *unused) { return PyLong_FromLong(answer()); }
static PyMethodDef methods[] = {{"answer", call, METH_NOARGS}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", NULL, -1, methods};
PyMODINIT_FUNC PyInit__core(void) { return PyModule_Create(&module); }
"""


def compile_to(path, source, *flags, compiler="gcc", language="c"):
    """Builds a shared library, or a program if the source has a main."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    kind = [] if "main(" in source else ["-shared", "-fPIC"]
    command = [compiler, *kind, "-x", language, "-", "-x", "none", "-o", path, *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return Path(path)


def library(folder, soname, source, *flags):
    return compile_to(Path(folder, soname), source, f"-Wl,-soname,{soname}", *flags)


def extension(path, *flags):
    """The module `_core`, whose answer() calls the C function of that name."""
    libc = ["-Wl,--no-as-needed", "-lc"]  # auditwheel tells glibc from musl by it
    return compile_to(path, EXTENSION, "-I" + sysconfig.get_path("include"), *libc, *flags)


def record_hash(stream):
    digest = hashlib.sha256()
    while piece := stream.read(1 << 20):
        digest.update(piece)
    return "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")


def make_wheel(folder, files, stem="demo-1.0", platform="linux_x86_64", headers="", stored=()):
    """`files` maps a name or a ZipInfo to text, bytes or a Path."""
    tag = "py3-none-any" if platform == "any" else f"{PYTHON_TAG}-{PYTHON_TAG}-{platform}"
    name, version = stem.split("-")
    files = {
        f"{stem}.dist-info/METADATA": (
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{headers}\nVersion: prose\n"
        ),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        **files,
    }
    path = Path(folder, f"{stem}-{tag}.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    record = io.StringIO()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for member, content in files.items():
            if isinstance(content, Path):
                wheel.write(content, member, zipfile.ZIP_STORED if member in stored else None)
            else:
                wheel.writestr(member, content)
            info = wheel.infolist()[-1]
            csv.writer(record).writerow(
                [info.filename, record_hash(wheel.open(info)), info.file_size]
            )
        wheel.writestr(
            f"{stem}.dist-info/RECORD", f"{record.getvalue()}{stem}.dist-info/RECORD,,\n"
        )
    return path


def check_wheel(path):
    """Asserts that name, METADATA, WHEEL and RECORD agree. Returns METADATA."""
    name, version, *_, pythons, abis, platforms = Path(path).stem.split("-")
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path) as wheel:
        metadata = email.message_from_bytes(wheel.read(f"{info}/METADATA"))
        assert metadata.get_all("Version") == [version]
        tags = itertools.product(*(part.split(".") for part in (pythons, abis, platforms)))
        listed = email.message_from_bytes(wheel.read(f"{info}/WHEEL")).get_all("Tag")
        assert listed == ["-".join(tag) for tag in tags]
        *members, last = wheel.infolist()
        rows = [[m.filename, record_hash(wheel.open(m)), str(m.file_size)] for m in members]
        record = list(csv.reader(io.StringIO(wheel.read(f"{info}/RECORD").decode())))
        assert record == [*rows, [last.filename, "", ""]]
    return metadata


def platform_tags(path):
    return set(Path(path).stem.split("-")[-1].split("."))


def install_command(wheel, site):
    options = ["--quiet", "--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check"]
    return [sys.executable, "-m", "pip", "install", *options, "--target", site, wheel]
