"""What the benchmarks of whole builds share: one project, built by Archway and by CMake."""

import frame

CMAKE_FOLDER = "cmake-build"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def configure(bench, root, env, *definitions):
    """Configures with Archway's default flags. Returns the build's command, and the time taken."""
    ninja = bench.tool("ninja-1.13", required=False) or bench.tool("ninja")
    flags = [f"CMAKE_{language}_FLAGS=-O3" for language in ("C", "CXX", "CUDA")]
    definitions = [
        f"CMAKE_MAKE_PROGRAM={ninja}",
        "CMAKE_POSITION_INDEPENDENT_CODE=ON",
        *flags,
        *definitions,
    ]
    command = [bench.tool("cmake"), "-S", ".", "-B", CMAKE_FOLDER, "-G", "Ninja"]
    timing = frame.measure([*command, *(f"-D{entry}" for entry in definitions)], root, env)
    return [ninja, "-C", CMAKE_FOLDER], timing


def check_programs(bench, root, variant):
    [ours] = root.glob(f"dist/*/{variant}/app")
    printed = [frame.measure([path]).output for path in (ours, root / CMAKE_FOLDER / "app")]
    bench.check("both programs print the same", printed[0] and printed[0] == printed[1])
