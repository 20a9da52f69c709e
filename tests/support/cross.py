"""Building for other platforms, and running the results."""

import contextlib
import os
import shutil
import subprocess

from support.tools import toolkit_root

ARM_PREFIX = "aarch64-linux-gnu-"
ARM_ROOT = "/usr/aarch64-linux-gnu"

# Enough for a program to register its kernels, start, and be told that there is no GPU.
ARM_RUNTIME = """
    static void *handle;
    void **__cudaRegisterFatBinary(void *fatbin) { handle = fatbin; return &handle; }
    void __cudaRegisterFatBinaryEnd(void) {}
    void __cudaUnregisterFatBinary(void) {}
    void __cudaRegisterFunction(void) {}
    void __cudaRegisterVar(void) {}
    char __cudaInitModule(void) { return 0; }
    int __cudaPushCallConfiguration(void) { return 100; }
    int __cudaPopCallConfiguration(void) { return 100; }
    int cudaLaunchKernel(void) { return 100; }
    int cudaGetLastError(void) { return 100; }
    int cudaDeviceSynchronize(void) { return 100; }
    int cudaMalloc(void) { return 100; }
    int cudaMemcpy(void) { return 100; }
    int cudaFree(void) { return 100; }
    int cudaGetDeviceCount(int *count) { *count = 0; return 100; }
    const char *cudaGetErrorName(void) { return "TARGET"; }
    const char *cudaGetErrorString(void) { return "no CUDA-capable device is detected"; }
"""


def _arm_gcc(source, *arguments):
    command = [f"{ARM_PREFIX}gcc", "-fPIC", "-x", "c", "-", *arguments]
    subprocess.run(command, input=source, text=True, check=True)


def arm_toolkit(nvcc12, folder, targets=("aarch64-linux", "sbsa-linux")):
    """conda's CUDA 12.4 with ARM targets added, for ARCHWAY_TOOLCHAINS.

    The compiler and the headers are real. No ARM build of the libraries can be installed, so
    cudart and the driver's stub are stand-ins; cudaGetErrorName gives the target's name.
    """
    root = toolkit_root(nvcc12.resolve())
    native = root / "targets/x86_64-linux"
    (folder / "bin").mkdir(parents=True)
    for program in (root / "bin").iterdir():
        if program.name.startswith("nvcc"):
            shutil.copy(program, folder / "bin")
        else:
            (folder / "bin" / program.name).symlink_to(program)
    (folder / "nvvm").symlink_to(root / "nvvm")
    (folder / "targets").mkdir()
    (folder / "targets" / native.name).symlink_to(native)
    for name in targets:
        target = folder / "targets" / name
        lib = target / "lib"
        (lib / "stubs").mkdir(parents=True)
        for part in "include", "nvvm":
            (target / part).symlink_to(native / part)
        _arm_gcc(ARM_RUNTIME.replace("TARGET", name), "-c", "-o", lib / "runtime.o")
        subprocess.run(["ar", "rcs", lib / "libcudart_static.a", lib / "runtime.o"], check=True)
        subprocess.run(["ar", "rcs", lib / "libcudadevrt.a"], check=True)
        stub = ["-shared", "-Wl,-soname,libcuda.so.1", "-o", lib / "stubs/libcuda.so"]
        _arm_gcc("int cuInit(unsigned flags) { return 34; }", *stub)
    return folder


def _output(command, env=None):
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, f"{command}: exit {result.returncode}\n{result.stderr}"
    return result.stdout


def run_on_arm(program, *arguments, cpu="max"):
    return _output(["qemu-aarch64", "-cpu", cpu, "-L", ARM_ROOT, program, *arguments])


@contextlib.contextmanager
def wine_session(folder):
    """Gives run(program), under a Wine whose files are in `folder`, and then stops its server."""
    env = {
        **os.environ,
        "WINEPREFIX": str(folder),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    }
    try:
        yield lambda *command: _output(["wine", *command], env)
    finally:
        subprocess.run(["wineserver", "-k"], env=env, capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)
