"""pip's entry: Hatchling builds the wheel, and auditwheel adds the libraries that it needs."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling import build
from hatchling.build import build_sdist

__all__ = ["build_sdist", "build_wheel"]

# NVIDIA's own packages bring these, so that PyTorch and CuPy share them with Spry.
CUDA_LIBRARIES = "libcudart.so*", "libcublas*.so*", "libcusparse.so*", "libnvJitLink.so*"


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """Returns the name of a wheel that runs on any Linux with a C library as new as this one."""
    with TemporaryDirectory() as plain, TemporaryDirectory(dir=wheel_directory) as repaired:
        name = build.build_wheel(plain, config_settings, metadata_directory)
        repair = [sys.executable, "-m", "auditwheel", "repair", "--disable-isa-ext-check"]
        repair += [f"--exclude={library}" for library in CUDA_LIBRARIES]
        subprocess.run([*repair, "--wheel-dir", repaired, Path(plain, name)], check=True)
        (wheel,) = Path(repaired).iterdir()
        return wheel.replace(Path(wheel_directory, wheel.name)).name
