"""NumPy's types as Spry's, and their promotion."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ._library import lib

Array: TypeAlias = Any  # of NumPy, CuPy, PyTorch or another library that has DLPack
Sparse: TypeAlias = Any  # of SciPy, CuPy or PyTorch
DType: TypeAlias = "np.dtype[Any]"

TAGS: dict[DType, int] = {
    np.dtype(np.float32): lib.SPRY_F32,
    np.dtype(np.float64): lib.SPRY_F64,
    np.dtype(np.complex64): lib.SPRY_C32,
    np.dtype(np.complex128): lib.SPRY_C64,
    np.dtype(np.int32): lib.SPRY_I32,
    np.dtype(np.int64): lib.SPRY_I64,
}
DTYPES = {tag: dtype for dtype, tag in TAGS.items()}


@cache
def promoted(*dtypes: DType) -> DType:
    """The type to compute in. It is NumPy's, but that integers become doubles and halves floats."""
    common = np.result_type(*dtypes)
    working = np.dtype(np.float64) if common.kind in "biu" else np.result_type(common, np.float32)
    if working not in TAGS:
        raise TypeError(f"Spry computes in float32, float64, complex64 or complex128, not {common}")
    return working
