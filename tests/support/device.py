"""The device code of a built file as NVIDIA's cuobjdump sees it, with module ids made equal."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from support import tools

MODULE_ID = r"_[0-9a-f]{8}_\d+_"


def device_code(path):
    """{"sm_80": dump of the cubins, "compute_80": the PTX} of an object, library, cubin or PTX.

    A cubin's dump has its machine code, constants, data, symbols, relocations and attributes.
    It has debug sections too, where ids stay: under -G or -lineinfo, avoid static device names.
    """
    if Path(path).suffix == ".ptx":
        text = without_module_ids(Path(path).read_text())
        return {"compute_" + re.search(r"^\.target sm_(\w+)", text, re.M)[1]: text}
    dump = without_module_ids(cuobjdump("-all", "-elf", "-ptx", path))
    images = {}
    for image in re.split(r"^Fatbin (?=elf code|ptx code)", dump, flags=re.M):
        if arch := re.search(r"^arch = sm_(\w+)|bit ELF:.* sm=(\w+)", image, re.M):
            name = ("compute_" if image.startswith("ptx") else "sm_") + (arch[1] or arch[2])
            images[name] = images.get(name, "") + _without_layout(image)
    return images


def sass(path):
    """Disassembled machine code."""
    return without_module_ids(cuobjdump("-all", "-sass", path))


def cuobjdump(*arguments):
    program = tools.find("cuobjdump")
    env = {**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"}  # it runs nvdisasm
    done = subprocess.run([program, *arguments], capture_output=True, errors="replace", env=env)
    if "does not contain device code" in done.stderr:
        return ""
    assert done.returncode == 0, f"cuobjdump failed: {done.stderr}"
    return done.stdout


def without_module_ids(text):
    for module_id in sorted(_module_ids(text), key=len, reverse=True):
        text = text.replace(module_id, "_ID")
    text = re.sub(r"\d+(?=_GLOBAL__N__ID|_INTERNAL_ID)|(?<=__nv_static_)\d+(?=__ID)", "", text)
    return re.sub(r"tmpxft_[0-9a-f]+_[0-9a-f]+(-\d+)?", "tmpxft", text)


def _module_ids(text):
    """An id has no end mark, but each name that holds one also gives its length."""
    found = set()
    for match in re.finditer(rf"__nv_static_(\d+)_(?={MODULE_ID})", text):
        found.add(text[match.end() : match.end() + int(match[1])])
    for match in re.finditer(rf"(_GLOBAL__N_|_INTERNAL)(?={MODULE_ID})", text):
        digits = re.search(r"\d*$", text[max(0, match.start() - 4) : match.start()])[0]
        # The digits may begin with the end of another name, so try the shortest reading first.
        for length in (int(digits[-n:]) for n in range(1, len(digits) + 1)):
            candidate = text[match.end() : match.start() + length]
            parts = re.fullmatch(r"_[0-9a-f]{8}_(\d+)_(\w+)", candidate)
            if parts and len(parts[2]) > int(parts[1]) + 1:
                found.add(candidate)
                break
    return found


def _without_layout(image):
    """Drops what follows from the length of names, and how the image was packed."""
    image = re.sub(r"^ +\w+ +\w+ +\w+ +\w+ +\w+ +STRTAB .*\n", "", image, flags=re.M)
    image = re.sub(
        r"^( +[0-9a-f]+) +[0-9a-f]+( +[0-9a-f]+ +\w+ +\w+ +[A-Z])", r"\1\2", image, flags=re.M
    )
    return re.sub(r"^member .*\n", "", image, flags=re.M).strip() + "\n"


def listed_images(listing):
    """Counts of "sm_80" and "compute_80" in what `cuobjdump -lelf -lptx` printed."""
    found = re.findall(r"^(ELF|PTX) file +\d+: .*\.sm_(\w+)\.\w+$", listing, re.MULTILINE)
    return Counter(f"{'sm' if kind == 'ELF' else 'compute'}_{arch}" for kind, arch in found)


def reported_images(result):
    """The same from `archway inspect --json`. That listing leaves out a cubin's `f`."""
    counts = Counter()
    for size in result["architectures"]:
        if size["kind"] in ("cubin", "ptx"):
            counts[re.sub(r"^(sm_\d+)f$", r"\1", size["name"])] += size["images"]
    return counts
