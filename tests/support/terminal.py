"""Reading what a program writes to a pseudo-terminal."""

import os
import select

from support.program import TIMEOUT_SECONDS


def read_terminal(descriptor):
    """The next piece, or "" once its last writer has gone."""
    assert select.select([descriptor], [], [], TIMEOUT_SECONDS)[0], "the terminal stays silent"
    try:
        return os.read(descriptor, 65536).decode(errors="replace")
    except OSError:
        return ""


def read_to_end(descriptor):
    text = "".join(iter(lambda: read_terminal(descriptor), ""))
    os.close(descriptor)
    return text
