"""Matrices and arrays from files."""

import os
import warnings
from ctypes import byref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import context_for
from ._library import lib
from ._matrix import Matrix
from ._options import Option
from ._storage import download
from ._types import DTYPES, TAGS, promoted


def read(
    source: str | os.PathLike[str], *, dtype: DTypeLike | None = None, **options: Option
) -> Matrix:
    """Reads a matrix, or generates the one that a name such as "gen:poisson3d:64" stands for.

    The file is Matrix Market, Harwell-Boeing, Rutherford-Boeing, PETSc binary or an archive of the
    SuiteSparse collection, plain or gzipped; or it is an .npz of SciPy's.
    """
    if os.fspath(source).endswith(".npz"):
        from scipy.sparse import load_npz

        return Matrix(load_npz(source), dtype=dtype, **options)
    context, info = context_for(options), lib.spry_file_info()

    def read_with_info(*arguments: object) -> None:
        lib.spry_mat_read_info(context.pointer, *arguments, byref(info))

    entries = download(
        context.make_matrix(read_with_info, os.fsencode(source), _tag(dtype), lib.SPRY_CSR)
    )
    _show_note(info)
    return Matrix(entries, dtype=dtype, **options)


def read_array(path: str | os.PathLike[str], *, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Reads a vector or a block of columns, or the right-hand sides that lie beside a matrix.

    The file is one of those that `read` takes, other than an .npz, or is plain text or CSV.
    """
    context, block, info = context_for({"backend": "host"}), lib.spry_block(), lib.spry_file_info()
    with context.lock:
        try:
            arguments = os.fsencode(path), _tag(dtype), 0, byref(block), byref(info)
            lib.spry_block_read_info(context.pointer, *arguments)
            columns = np.empty((block.cols, block.rows), DTYPES[lib.spry_vec_type(block.vector)])
            lib.spry_vec_store(block.vector, 0, columns.size, columns.ctypes.data)
        finally:
            lib.spry_vec_destroy(block.vector)
    _show_note(info)
    return columns[0] if len(columns) == 1 else columns.T


def _tag(dtype: DTypeLike | None) -> int:
    return int(lib.SPRY_NATURAL_TYPE) if dtype is None else TAGS[promoted(np.dtype(dtype))]


def _show_note(info: Any) -> None:
    if info.note:
        warnings.warn(os.fsdecode(info.note), stacklevel=3)
