"""Made-up machines and dist/ folders, for choosing a variant with no such hardware."""

import subprocess
from pathlib import Path

from support.files import REPOSITORY, write_tree

SOURCES = REPOSITORY / "tests/select_sources"
# What a GPU's run time obeys. The machine that runs the tests may have set some.
UNSET = dict.fromkeys(
    [
        *(f"{name}_VISIBLE_DEVICES" for name in ("CUDA", "HIP", "ROCR")),
        *("GPU_DEVICE_ORDINAL", "HSA_XNACK", "HSA_OVERRIDE_GFX_VERSION", "ROCBLAS_TENSILE_LIBPATH"),
        *("JETSON_JETPACK", "CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT"),
    ]
)


def stand_in_driver(folder, name="libcuda.so.1", compiler="gcc"):
    """Builds select_sources/stand_in_driver.c into the folder, and returns that."""
    command = [compiler, "-shared", "-fPIC", SOURCES / "stand_in_driver.c"]
    subprocess.run([*command, "-o", Path(folder, name)], check=True)
    return folder


def nvidia(gpus, driver="13.0", **more):
    """The stand-in's variables: nvidia("86,61", "12.4")."""
    major, minor = map(int, driver.split("."))
    return {"STAND_IN_GPUS": gpus, "STAND_IN_VERSION": major * 1000 + minor * 10, **more}


def write_kfd(root, *gpus):
    """Node 0 is a CPU, and then each GPU has one. The unique id of node 2 is 0x2222..."""
    files = {
        "dev/kfd": "",
        "sys/class/kfd/kfd/topology/nodes/0/properties": "gfx_target_version 0\n",
    }
    for node, gpu in enumerate(gpus, 1):
        version = int(gpu[3:-2]) * 10000 + int(gpu[-2], 16) * 100 + int(gpu[-1], 16)
        files[f"dev/dri/renderD{127 + node}"] = ""
        files[f"sys/class/kfd/kfd/topology/nodes/{node}/properties"] = f"""
            simd_count 192
            gfx_target_version {version}
            drm_render_minor {127 + node}
            unique_id {node * 0x1111111111111111}
        """
    write_tree(root, files)


def cpu(*features):
    return ["backend cpu", *([f"need-cpu {' '.join(features)}"] if features else [])]


def cuda(toolkit, *containers):
    """cuda("12.4", "sm_80 compute_80"). An image needs the usual driver unless it has an @."""
    major = toolkit.partition(".")[0] + ".0"

    def dated(image):
        return image if "@" in image else f"{image}@{major if 'sm_' in image else toolkit}"

    needs = [" ".join(["need-code", *map(dated, images.split())]) for images in containers]
    return ["backend cuda", f"toolkit {toolkit}", f"need-driver {major}", *needs]


def rocm(targets):
    return ["backend rocm", "toolkit 6.4", f"need-code {targets}"]


def write_dist(root, variants, platform="linux-amd64"):
    """Writes dist/PLATFORM from {name: lines of variants.idx}. Each has a program `app`."""
    lines, files = ["archway-variants 1", f"platform {platform}"], {}
    for name, own in variants.items():
        lines += [f"variant {name}", f"file {name}/app", *own]
        files[f"{name}/app"] = f"#!/bin/sh\necho {name}\n"
    files["variants.idx"] = "\n".join([*lines, "end\n"]).replace(" ", "\t")
    return write_tree(Path(root, "dist", platform), files)
