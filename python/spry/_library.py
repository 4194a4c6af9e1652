"""Loads libspry as `lib`, whose functions release the GIL and raise an exception if they fail."""

import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from . import _errors
from ._header import Header

NATIVE = Path(__file__).parent / "native"


def cuda_libraries() -> Iterator[Path]:
    """Those that pip has installed. PyTorch and CuPy take the same, and a process has one set."""
    listing = NATIVE / "cuda.txt"
    for name in listing.read_text().split() if listing.exists() else ():
        places = (Path(folder, name).absolute() for folder in sys.path)
        if found := next(filter(os.path.exists, places), None):
            yield found


def _open() -> ctypes.CDLL:
    for path in cuda_libraries():
        try:
            ctypes.CDLL(path.name, os.RTLD_NOLOAD)
        except OSError:
            ctypes.CDLL(str(path))
    (path,) = NATIVE.glob("libspry.so.*")
    return ctypes.CDLL(str(path))


def _check(status: int, *_call: object) -> None:
    if status:
        kind = _ERRORS.get(status, _errors.DeviceError)
        raise kind(os.fsdecode(lib.spry_last_error()))


def _declare(library: ctypes.CDLL, header: Header) -> Any:
    names = SimpleNamespace(**header.constants, **header.types)
    for name, returns_status, result, arguments in header.functions():
        function: Any = library[name]
        function.restype, function.argtypes = result, arguments
        if returns_status:
            function.errcheck = _check
        setattr(names, name, function)
    return names


if not NATIVE.is_dir():
    raise ImportError(f"{NATIVE.parent} is only Spry's source; install it with pip")
try:
    lib = _declare(_open(), Header((NATIVE / "spry.i").read_text()))
except OSError as error:
    raise ImportError(
        f"Spry cannot load its library: {error}. `pip install spry-sparse` adds what it needs."
    ) from None

_ERRORS = {
    lib.SPRY_ERR_ARGUMENT: _errors.ArgumentError,
    lib.SPRY_ERR_ACCESS: _errors.ArgumentError,
    lib.SPRY_ERR_LIMIT: _errors.ArgumentError,
    lib.SPRY_ERR_FILE: _errors.FileError,
    lib.SPRY_ERR_PARSE: _errors.FileError,
    lib.SPRY_ERR_ZERO_PIVOT: _errors.ZeroPivotError,
    lib.SPRY_ERR_MEMORY: _errors.OutOfMemoryError,
}
