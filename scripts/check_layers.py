#!/usr/bin/env python3
"""Checks src/ against the layer table in docs/architecture.md.

usage: check_layers.py [REPOSITORY]
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = "docs/architecture.md"
SYSTEM_FOLDERS = {"os", "preload", "select", "starter", "unpack"}

# All that the other folders may include with <>: ISO C, text functions, and our libraries.
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|setjmp|signal|std[a-z]+|string|time"
    r"|fnmatch|regex|strings"
    r"|curl/curl|protobuf-c/protobuf-c"
    r"|jansson|libdeflate|lz4|openssl/\w+|sanitizer/\w+|yaml|zlib|zstd)\.h"
)
PLATFORM_MACRO = re.compile(
    r"\b(_*(linux|unix|APPLE|MACH|ANDROID|CYGWIN|MINGW\d*|\w+BSD|GLIBC|x86_64|amd64|i386|aarch64"
    r"|arm|powerpc\d*|riscv)_*|_WIN\d+|_MSC_VER|_M_\w+)\b"
)


def read_rows(root: Path) -> dict[str, int]:
    """{folder: its row}, from lines like | 3 | `gpu`, `store` | what they hold |"""
    lines = re.findall(r"^\| *(\d+) *\|([^|]*)\|", (root / TABLE).read_text(), re.M)
    return {name: int(row) for row, cell in lines for name in re.findall(r"`(\w+)`", cell)}


def directive_fault(folder: str, directive: str, rest: str, rows: dict[str, int]) -> str | None:
    if directive != "include":
        macro = PLATFORM_MACRO.search(rest)
        if macro and folder not in SYSTEM_FOLDERS:
            return f"tests for {macro[0]}; only src/os may depend on the platform"
    elif system := re.match(r"<(.*?)>", rest):
        if folder not in SYSTEM_FOLDERS and not PORTABLE_HEADER.fullmatch(system[1]):
            advice = "system calls belong in src/os, and a new library in PORTABLE_HEADER"
            return f"includes <{system[1]}>; {advice}"
    elif not (own := re.match(r'"(\w+)/[\w.]+"', rest)) or own[1] not in rows:
        return f'includes {rest}; name it as "FOLDER/FILE", with a folder from {TABLE}'
    elif own[1] != folder and rows[own[1]] >= rows[folder]:
        return f"{folder} (row {rows[folder]}) may not include {own[1]} (row {rows[own[1]]})"
    return None


def faults(root: Path) -> Iterator[str]:
    rows = read_rows(root)
    for folder in sorted(rows):
        if not (root / "src" / folder).is_dir():
            yield f"{TABLE}: there is no src/{folder}"
    for path in sorted((root / "src").rglob("*.[ch]")):
        name = path.relative_to(root)
        if name.parts[1] not in rows:
            yield f"{name}: its folder isn't in the table of {TABLE}"
            continue
        text = path.read_text()
        pattern = r"^[ \t]*#[ \t]*(include|if|ifdef|ifndef|elif)\b[ \t]*((?:\\\n|.)*)"
        for match in re.finditer(pattern, text, re.M):
            if fault := directive_fault(name.parts[1], match[1], match[2], rows):
                line = text.count("\n", 0, match.start()) + 1
                yield f"{name}:{line}: {fault}"


if __name__ == "__main__":
    repository = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]
    sys.exit("\n".join(faults(repository)) or 0)
