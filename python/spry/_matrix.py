"""Sparse matrices."""

from ctypes import byref
from numbers import Number
from operator import index

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import Context, Handle, context_for
from ._entries import Entries, entries_of
from ._errors import ArgumentError
from ._interchange import dense, refuse_gradient
from ._library import lib
from ._loans import Block, Loans
from ._operator import Operator, apply
from ._options import CONTEXT_OPTIONS, Option, Options
from ._storage import Storage, download
from ._types import TAGS, Array, DType, Sparse, promoted


class Matrix(Operator):
    """Spry's own copy of a sparse matrix, on the GPU if there is one.

    A is a sparse array or matrix of SciPy or CuPy, or a sparse tensor of PyTorch. Later changes to
    it have no effect; `update` brings them in. The options are those of a context, such as
    `backend`, `device` and `threads`. With `devices`, one from host arrays stays on the host.

    Operands are vectors or blocks of columns, of any library that has DLPack. A result is in the
    operand's library and on its device.
    """

    def __init__(self, A: Sparse, *, dtype: DTypeLike | None = None, **options: Option) -> None:
        if isinstance(A, Matrix):
            raise TypeError("A is a spry.Matrix already; `1 * A` copies it")
        entries = A if isinstance(A, Entries) else entries_of(A)
        context = context_for(options, dense(entries.values).gpu)
        self._view(assemble(context, entries, dtype))

    @staticmethod
    def from_coo(
        values: Array,
        rows: Array,
        columns: Array,
        shape: tuple[int, int],
        *,
        dtype: DTypeLike | None = None,
        **options: Option,
    ) -> "Matrix":
        """From an index pair for each value, in any order. Repeats are added."""
        return Matrix(Entries(shape, values, rows, columns), dtype=dtype, **options)

    @staticmethod
    def from_csr(
        values: Array,
        columns: Array,
        offsets: Array,
        shape: tuple[int, int],
        *,
        dtype: DTypeLike | None = None,
        **options: Option,
    ) -> "Matrix":
        """From the arrays that SciPy calls `data`, `indices` and `indptr`."""
        return Matrix(Entries(shape, values, offsets, columns, True), dtype=dtype, **options)

    @staticmethod
    def _of(storage: Storage, transposed: bool = False, conjugated: bool = False) -> "Matrix":
        matrix = object.__new__(Matrix)
        matrix._view(storage, transposed, conjugated)
        return matrix

    def _view(self, storage: Storage, transposed: bool = False, conjugated: bool = False) -> None:
        self._storage, self._context, self.dtype = storage, storage.context, storage.dtype
        self._transposed, self._conjugated = transposed, conjugated and self.dtype.kind == "c"
        rows, columns = lib.spry_mat_rows(storage.handle), lib.spry_mat_cols(storage.handle)
        self.shape = (columns, rows) if transposed else (rows, columns)

    def _handle(self, dtype: DType) -> Handle:
        return self._storage.variant(dtype, self._transposed, self._conjugated)

    def __repr__(self) -> str:
        return (
            f"<spry.Matrix of shape {self.shape} with {self.nnz} entries of {self.dtype}, "
            f"on backend {self.backend}>"
        )

    @property
    def nnz(self) -> int:
        """The number of entries, with stored zeros and without repeats."""
        return int(lib.spry_mat_nnz(self._storage.handle))

    @property
    def T(self) -> "Matrix":
        """The transpose, as a view that follows new values."""
        return self._of(self._storage, not self._transposed, self._conjugated)

    @property
    def H(self) -> "Matrix":
        """The conjugate transpose, as a view that follows new values."""
        return self._of(self._storage, not self._transposed, not self._conjugated)

    @property
    def backend(self) -> str:
        """Where it works: "cuda", "host" or "checked"."""
        return self._context.backend

    @property
    def state(self) -> str:
        """Which of its copies are current: "host", "dev", or "sync" for both."""
        return str(lib.spry_state_name(lib.spry_mat_state(self._storage.handle)).decode())

    def to_gpu(self) -> None:
        """Uploads the matrix now, if its state is "host"."""
        with self._context.lock:
            lib.spry_mat_to_gpu(self._storage.handle)

    def from_gpu(self) -> None:
        """Downloads the matrix now, if its state is "dev"."""
        with self._context.lock:
            lib.spry_mat_from_gpu(self._storage.handle)

    def to_scipy(self) -> Sparse:
        """A copy as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        with self._context.lock:
            entries = download(self._handle(self.dtype))
        return csr_array((entries.values, (entries.rows, entries.columns)), self.shape)

    def update(self, values: Array) -> None:
        """Replaces the values, which come in the order of those that made the matrix."""
        self._storage.update(values)

    def matvec(self, x: Array) -> Array:
        if self._storage.tracker or getattr(x, "requires_grad", False):
            from ._autograd import differentiate

            return differentiate(self, x, self._multiply, self.rmatvec, is_solve=False)
        return self._multiply(x)

    def rmatvec(self, x: Array) -> Array:
        return self.H.matvec(x)

    def __rmatmul__(self, x: Array) -> Array:
        x = x if hasattr(x, "ndim") else np.asarray(x)
        return self.T.matvec(x.T).T if x.ndim == 2 else self.T.matvec(x)

    def _multiply(self, x: Array) -> Array:
        return apply(self._spmm, self._context, self.shape, self.dtype, x)

    def _spmm(self, dtype: DType, X: Block, Y: Block) -> None:
        lib.spry_spmm(lib.SPRY_OP_N, 1.0, self._handle(dtype), byref(X), 0.0, byref(Y))

    def solve_triangular(
        self, b: Array, *, lower: bool = True, unit_diagonal: bool = False
    ) -> Array:
        """Solves with the lower or the upper triangle, and ignores the other entries."""
        refuse_gradient("a triangular solve", b, self._tracked_values())
        triangle = lib.spry_triangle(lib.SPRY_LOWER if lower else lib.SPRY_UPPER, unit_diagonal)

        def trsm(dtype: DType, B: Block, X: Block) -> None:
            A = self._handle(dtype)
            lib.spry_trsm(lib.SPRY_OP_N, 1.0, A, byref(triangle), byref(B), 0.0, byref(X))

        return apply(trsm, self._context, self.shape[::-1], self.dtype, b)

    def _tracked_values(self) -> Array:
        return self._storage.tracker and self._storage.tracker.values

    def scaled(
        self, factor: complex = 1, *, left: Array | None = None, right: Array | None = None
    ) -> "Matrix":
        """A new matrix, factor * diag(left) @ A @ diag(right)."""
        refuse_gradient("scaling", factor, left, right, self._tracked_values())
        sides = (lib.spry_mat_scale_left, left), (lib.spry_mat_scale_right, right)
        diagonals = [(scale, dense(d)) for scale, d in sides if d is not None]
        dtype = promoted(np.result_type(self.dtype, factor), *(d.dtype for _, d in diagonals))
        scalar: NDArray[np.complex128] = np.array(complex(factor))
        with self._context.lock, Loans(self._context) as loans:
            handle = self._context.make_matrix(lib.spry_mat_cast, self._handle(dtype), TAGS[dtype])
            lib.spry_mat_scale_complex(scalar.ctypes.data, handle)
            for scale, diagonal in diagonals:
                scale(loans.vector(diagonal.packed(dtype)), handle)
            for given in left, right:
                loans.finish_with(given)
        return self._of(Storage(self._context, handle))

    def __mul__(self, factor: complex) -> "Matrix":
        return self.scaled(factor) if isinstance(factor, Number) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: complex) -> "Matrix":
        return self.scaled(1 / divisor) if isinstance(divisor, Number) else NotImplemented

    def __neg__(self) -> "Matrix":
        return self.scaled(-1)


def assemble(context: Context, entries: Entries, dtype: DTypeLike | None = None) -> Storage:
    """In the values' own type, unless another is named."""
    shape = tuple(map(index, entries.shape))
    if len(shape) != 2:
        raise ArgumentError(f"the matrix has shape {shape}, but needs two dimensions")
    named = dense(entries.values).dtype if dtype is None else np.dtype(dtype)
    return Storage.assemble(context, entries._replace(shape=shape), promoted(named))


def as_matrix(A: Matrix | Sparse, options: Options, gpu: int | None = None) -> Matrix:
    """A solver's matrix. One that is still on the host goes to `gpu`."""
    if not isinstance(A, Matrix):
        entries = entries_of(A)
        own_gpu = dense(entries.values).gpu
        context = context_for(options, gpu if own_gpu is None else own_gpu)
        return Matrix._of(assemble(context, entries))
    if late := [name for name in options if name in CONTEXT_OPTIONS]:
        raise ArgumentError(f"give {', '.join(late)} to spry.Matrix, when it is made")
    return A
