"""The libraries for other programs, as `cmake --install` lays them out."""

from support.program import program_path


def install_library(archway, name, prefix):
    """Installs libarchway-NAME from the build under test, and returns the prefix."""
    archway.plain(
        "cmake", "--install", program_path().parent, "--component", name, "--prefix", prefix
    )
    return prefix
