"""Builds libspry and its program through the Autotools, and puts them in the wheel."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FLAGS = "--disable-static", "--disable-fortran", "--without-mpi"
NATIVE = "python/native"  # the target, and the folder that it fills

# Where NVIDIA's packages put the libraries, by CUDA's major version, in the order of loading.
CUDA_LIBRARIES = {
    "12": [
        "nvidia/cuda_runtime/lib/libcudart.so.12",
        "nvidia/nvjitlink/lib/libnvJitLink.so.12",
        "nvidia/cublas/lib/libcublas.so.12",
        "nvidia/cusparse/lib/libcusparse.so.12",
    ],
    "13": [
        "nvidia/cu13/lib/libcudart.so.13",
        "nvidia/cu13/lib/libnvJitLink.so.13",
        "nvidia/cu13/lib/libcublas.so.13",
        "nvidia/cu13/lib/libcusparse.so.12",
    ],
}


class NativeHook(BuildHookInterface[Any]):
    """SPRY_CONFIGURE_FLAGS go to configure, and SPRY_BUILD_DIR names a folder to build in."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory(prefix="spry-")
        folder = Path(self.root, os.environ.get("SPRY_BUILD_DIR") or self._scratch.name)
        if not (folder / "Makefile").exists():
            configure(Path(self.root), folder)
        run(folder, os.environ.get("MAKE", "make"), f"-j{len(os.sched_getaffinity(0))}", NATIVE)
        native = folder / NATIVE
        # So that auditwheel sees that the program's libspry is the one beside it.
        run_path = output_of("patchelf", "--print-rpath", native / "spry")
        run(native, "patchelf", "--set-rpath", f"$ORIGIN:{run_path}".rstrip(":"), "spry")

        files = {str(file): f"spry/native/{file.name}" for file in native.iterdir()}
        if cuda := cuda_version(folder):
            listing = Path(self._scratch.name, "cuda.txt")
            listing.write_text("\n".join(CUDA_LIBRARIES[cuda.split(".")[0]]) + "\n")
            files[str(listing)] = "spry/native/cuda.txt"
            build_data["dependencies"] = [f"cuda-toolkit[cublas,cudart,cusparse,nvjitlink]~={cuda}"]
        platform = re.sub(r"\W", "_", sysconfig.get_platform())
        build_data.update(force_include=files, pure_python=False, tag=f"py3-none-{platform}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def run(folder: Path, *command: str | Path) -> None:
    """The command has said what is wrong, and a traceback would only bury that."""
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        sys.exit(f"Spry's build failed in `{shlex.join(map(str, command))}`, for the reason above.")


def configure(root: Path, folder: Path) -> None:
    if not (root / "configure").exists():
        run(root, "sh", "bootstrap", "generate")
    folder.mkdir(parents=True, exist_ok=True)
    run(
        folder, root / "configure", *FLAGS, *shlex.split(os.environ.get("SPRY_CONFIGURE_FLAGS", ""))
    )


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def cuda_version(folder: Path) -> str | None:
    """Such as "13.0", if the build has CUDA."""
    if "#define SPRY_HAVE_CUDA" not in (folder / "config.h").read_text():
        return None
    (nvcc,) = re.findall(r"^NVCC = (.*)", (folder / "Makefile").read_text(), re.MULTILINE)
    (version,) = re.findall(r"release ([\d.]+)", output_of(nvcc, "--version"))
    return str(version)
