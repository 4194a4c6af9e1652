"""What a user knows of a system beyond its matrix."""

from ctypes import byref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._context import Handle
from ._dense import Dense, NumpyArray
from ._entries import entries_of
from ._errors import ArgumentError
from ._interchange import dense
from ._library import lib
from ._loans import Loans
from ._matrix import Matrix, assemble
from ._options import Options
from ._types import Array, DType, Sparse, promoted


class Hints:
    """They are copied, since a set-up in another type, or for the adjoint, may need them later."""

    def __init__(
        self,
        matrix: Matrix,
        options: Options,
        coordinates: Array | None = None,
        modes: Array | None = None,
        fields: Array | None = None,
        null_vectors: Array | None = None,
        schur_matrix: Sparse | None = None,
        precond_matrix: Sparse | None = None,
    ) -> None:
        if coordinates is not None and modes is not None:
            raise ArgumentError("coordinates stand for modes, so give only one of the two")
        self._block_size = int(str(options.get("block_size", 0))) or 1
        self._coordinates = _host_copy(coordinates, "coordinates", 2, np.float64)
        self._fields = _host_copy(fields, "fields", 1, np.int32)
        self._modes = _columns(modes, "modes")
        self._null_vectors = _columns(null_vectors, "null_vectors")
        self._schur_matrix = _beside(matrix, schur_matrix, "schur_matrix")
        self.precond_matrix = _beside(matrix, precond_matrix, "precond_matrix")
        parts = matrix, self._modes, self._null_vectors, self._schur_matrix, self.precond_matrix
        is_complex = any(part.dtype.kind == "c" for part in parts if part)
        # A hint does not raise the precision, but must not lose an imaginary part.
        self.dtype = promoted(matrix.dtype, np.dtype(np.complex64 if is_complex else np.float32))

    def give_to_matrix(self, handle: Handle, dtype: DType, adjoint: bool) -> None:
        """To the one that the preconditioner is built from."""
        if (nodes := self._coordinates) is not None:
            lib.spry_mat_set_coordinates(handle, *nodes.shape, nodes.ctypes.data)
        if self._fields is not None:
            lib.spry_mat_set_fields(handle, len(self._fields), self._fields.ctypes.data)
        if S := self._schur_matrix:
            lib.spry_mat_set_schur(handle, (S.H if adjoint else S)._handle(dtype))
        if self._modes:
            with Loans(handle.context) as loans:
                block = loans.block(self._modes.packed(dtype))
                lib.spry_mat_set_modes(handle, self._block_size, byref(block))

    def give_to_solver(self, handle: Handle, dtype: DType) -> None:
        if self._null_vectors:
            with Loans(handle.context) as loans:
                block = loans.block(self._null_vectors.packed(dtype))
                lib.spry_solver_set_nullspace(handle, byref(block))


def _host_copy(x: Array | None, name: str, ndim: int, kind: type) -> NDArray[Any] | None:
    if x is None:
        return None
    array = NumpyArray(dense(x).on_host()).packed(np.dtype(kind)).on_host().copy()
    if array.ndim != ndim:
        raise ArgumentError(f"{name} has shape {array.shape}, but needs {ndim} dimensions")
    return array


def _columns(x: Array | None, name: str) -> Dense | None:
    if x is None:
        return None
    given = dense(x)
    if not 1 <= given.array.ndim <= 2:
        raise ArgumentError(f"{name} has shape {tuple(given.array.shape)}, but must be columns")
    return given.copy(promoted(given.dtype))


def _beside(matrix: Matrix, other: Sparse | None, name: str) -> Matrix | None:
    if other is None:
        return None
    if not isinstance(other, Matrix):
        return Matrix._of(assemble(matrix._context, entries_of(other)))
    if other._context is not matrix._context:
        raise ArgumentError(f"{name} must be made on the same thread as A, with the same options")
    return other
