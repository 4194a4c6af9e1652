"""Sparse solvers and multigrid on the GPU, for SciPy, CuPy and PyTorch.

>>> x = spry.solve(A, b)
"""

from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    FileError,
    OutOfMemoryError,
    ZeroPivotError,
)
from ._files import read, read_array
from ._library import lib as _lib
from ._matrix import Matrix
from ._preconditioner import Preconditioner, preconditioner
from ._report import ConvergenceError, Report
from ._solver import Solver, solve

__version__: str = _lib.spry_version().decode()

__all__ = [
    "ArgumentError",
    "ConvergenceError",
    "DeviceError",
    "Error",
    "FileError",
    "Matrix",
    "OutOfMemoryError",
    "Preconditioner",
    "Report",
    "Solver",
    "ZeroPivotError",
    "preconditioner",
    "read",
    "read_array",
    "solve",
]
