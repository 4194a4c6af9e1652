"""Spry's preconditioners, for other libraries' solvers."""

from ctypes import byref
from importlib.util import find_spec

from ._hints import Hints
from ._interchange import refuse_gradient
from ._library import lib
from ._loans import Block
from ._matrix import Matrix, as_matrix
from ._operator import Operator, apply
from ._options import Option, Options, split
from ._set_ups import SetUps
from ._types import Array, DType, Sparse


class Preconditioner(Operator):
    """An approximate inverse of `matrix`, which follows its values. `preconditioner` makes one."""

    def __init__(self, matrix: Matrix, hints: Hints, options: Options) -> None:
        self.matrix, self.dtype, self.shape = matrix, hints.dtype, (matrix.shape[1],) * 2
        self._set_ups = SetUps(matrix, hints, options)
        with matrix._context.lock:
            self._set_ups.preconditioner(self.dtype)

    def __repr__(self) -> str:
        with self.matrix._context.lock:
            summary = lib.spry_precond_summary(self._set_ups.preconditioner(self.dtype))
        return f"<spry.Preconditioner of shape {self.shape} and {self.dtype}: {summary.decode()}>"

    def update(self, values: Array) -> None:
        """Gives the matrix new values. The next product reuses the work on its pattern."""
        self.matrix.update(values)

    def matvec(self, x: Array) -> Array:
        return self._apply(lib.SPRY_OP_N, x)

    def rmatvec(self, x: Array) -> Array:
        return self._apply(lib.SPRY_OP_H, x)

    def __call__(self, x: Array) -> Array:
        return self.matvec(x)

    def _apply(self, op: int, x: Array) -> Array:
        def kernel(dtype: DType, X: Block, Y: Block) -> None:
            lib.spry_spmm(op, 1.0, self._set_ups.preconditioner(dtype), byref(X), 0.0, byref(Y))

        refuse_gradient("a preconditioner", x)
        return apply(kernel, self.matrix._context, self.shape, self.dtype, x, by_columns=True)


def preconditioner(
    A: Matrix | Sparse,
    precond: str = "amg",
    *,
    coordinates: Array | None = None,
    modes: Array | None = None,
    fields: Array | None = None,
    schur_matrix: Matrix | Sparse | None = None,
    **options: Option,
) -> Preconditioner:
    """The `M` for SciPy's and CuPy's solvers, LOBPCG included. The keywords are as for `Solver`.

    Where SciPy is installed, the result is one of its LinearOperators.
    """
    of_context, own = split({"precond": precond, **options})
    matrix = as_matrix(A, of_context)
    hints = Hints(matrix, own, coordinates, modes, fields, schur_matrix=schur_matrix)
    if not find_spec("scipy"):
        return Preconditioner(matrix, hints, own)
    from ._scipy import ScipyPreconditioner

    return ScipyPreconditioner(matrix, hints, own)
