"""scripts/check_layers.py, on made-up trees."""

import subprocess
import sys

import pytest

from support import REPOSITORY

SOUND = {
    "docs/architecture.md": """
        | Row | Folders | Holds |
        |---|---|---|
        | 0 | `base` | strings |
        | 1 | `os` | files |
        | 2 | `gpu`, `store` | all that `cli` needs |
    """,
    "src/base/a.h": "#include <stdio.h>\n#ifdef __SANITIZE_ADDRESS__\n#endif\n",
    "src/os/a.c": '#include "base/a.h"\n#include <unistd.h>\n#ifdef __linux__\n#endif\n',
    "src/gpu/a.c": '#include "gpu/a.h"\n#include "os/a.h"\n// #include "store/a.h"\n',
    "src/store/a.c": "#include <zstd.h>\n",
}


def check(root):
    command = [sys.executable, REPOSITORY / "scripts/check_layers.py", root]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr


def test_a_sound_tree_passes(tree):
    assert check(tree(SOUND)) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("os/b.c", '//\n#include "gpu/a.h"', "b.c:2: os (row 1) may not include gpu (row 2)"),
        ("gpu/b.h", '#  include "store/a.h"', "gpu (row 2) may not include store (row 2)"),
        ("base/b.c", '#include "../os/a.h"', 'name it as "FOLDER/FILE"'),
        ("base/b.c", "#include <os/a.h>", "includes <os/a.h>"),
        ("gpu/b.c", "#include <unistd.h>", "system calls belong in src/os"),
        ("gpu/b.c", "#include <sys/stat.h>", "system calls belong in src/os"),
        ("gpu/b.c", "#if A || \\\n defined(__x86_64__)", "tests for __x86_64__"),
        ("gpu/b.c", "#ifndef _WIN32", "tests for _WIN32"),
        ("cli/b.c", "", "its folder isn't in the table"),
    ],
)
def test_a_breach_is_named(tree, name, text, message):
    status, messages = check(tree({**SOUND, f"src/{name}": text}))
    assert status == 1
    assert message in messages


def test_the_table_names_no_folder_that_is_gone(tree):
    root = tree({name: text for name, text in SOUND.items() if "store/" not in name})
    assert check(root) == (1, "docs/architecture.md: there is no src/store\n")
