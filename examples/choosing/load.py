#!/usr/bin/env python3
"""Opens the best libkernels.so that examples/runners has for this machine, and calls it.

usage: load.py ../runners/dist
"""

import os
import sys
import warnings
from ctypes import CDLL, byref, c_char_p, c_float, c_size_t, c_void_p


def best_file(dist: str, name: str) -> str:
    """The path of that file in the variant that suits this machine."""
    api = CDLL("libarchway-select.so.1")
    api.archway_select.restype = c_void_p
    api.archway_selection_message.restype = api.archway_selection_file.restype = c_char_p
    api.archway_selection_variant.restype = c_char_p
    api.archway_selection_free.restype = None

    options = (c_char_p * 2)(os.fsencode(f"file={name}"), None)
    selection = c_void_p(api.archway_select(os.fsencode(dist), options))
    message = os.fsdecode(api.archway_selection_message(selection))
    path = api.archway_selection_file(selection, os.fsencode(name))
    visibility = api.archway_selection_variant(selection, c_size_t(0), b"visibility")
    api.archway_selection_free(selection)
    if path is None:
        raise RuntimeError(message)
    if message:  # such as why a GPU goes unused
        warnings.warn(message, stacklevel=2)
    if visibility:  # hides the GPUs that the variant has no code for
        variable, _, value = visibility.partition(b"=")
        os.environb[variable] = value
    return os.fsdecode(path)


def add_up(library: str, values: list[float]) -> str:
    kernels = CDLL(library)
    kernels.kernels_open.restype = kernels.kernels_sum.restype = c_char_p
    device, total, array = c_char_p(), c_float(), (c_float * len(values))(*values)
    failure = kernels.kernels_open(byref(device))
    if failure := failure or kernels.kernels_sum(array, len(values), byref(total)):
        raise RuntimeError(failure.decode())
    return f"{(device.value or b'').decode()}: the sum is {total.value:g}"


if __name__ == "__main__":
    try:
        library = best_file(sys.argv[1] if sys.argv[1:] else "dist", "libkernels.so")
        print(add_up(library, [1, 2, 3, 4]))
    except (OSError, RuntimeError) as error:
        sys.exit(str(error))
