"""Packs the library into a wheel: make_wheel.py VERSION PROCESSOR LIBRARY FOLDER"""

import base64
import hashlib
import sys
import zipfile
from pathlib import Path

MODULE = """\
import ctypes, os
describe = ctypes.CDLL(os.path.join(__path__[0], "libframework.so")).framework_describe
"""

version, processor, library, folder = sys.argv[1:]
tag, info = f"py3-none-linux_{processor}", f"framework-{version}.dist-info"
files = {
    "framework/__init__.py": MODULE.encode(),
    "framework/libframework.so": Path(library).read_bytes(),
    f"{info}/METADATA": f"Metadata-Version: 2.1\nName: framework\nVersion: {version}\n".encode(),
    f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
}
record = ""
for name, content in files.items():
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    record += f"{name},sha256={digest},{len(content)}\n"
files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

Path(folder).mkdir(exist_ok=True)
with zipfile.ZipFile(Path(folder, f"framework-{version}-{tag}.whl"), "w") as wheel:
    for name, content in files.items():
        wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
