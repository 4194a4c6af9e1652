"""What matrices, solvers and preconditioners share: each maps an array to a new one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from ._context import Context
from ._errors import ArgumentError
from ._interchange import dense, in_library_of
from ._library import lib
from ._loans import Block, Loans
from ._types import Array, DType, promoted

Kernel: TypeAlias = Callable[[DType, Block, Block], None]


def apply(
    kernel: Kernel,
    context: Context,
    shape: tuple[int, int],
    dtype: DType,
    x: Array,
    *,
    by_columns: bool = False,
) -> Array:
    """Runs kernel(dtype, X, Y) for a map of that shape, and returns Y in x's library and place.

    A block keeps its order in memory, unless the kernel takes it only `by_columns`.
    """
    X = dense(x)
    given = X.array.shape
    if not 1 <= len(given) <= 2 or given[0] != shape[1]:
        raise ArgumentError(
            f"the array has shape {tuple(given)}, where ({shape[1]},) or ({shape[1]}, k) is needed"
        )
    dtype, wanted = promoted(dtype, X.dtype), (shape[0], *given[1:])
    by_columns = len(given) == 2 and (by_columns or given[1] == 1 or X.transposed().is_packed())
    if by_columns:
        X, wanted = X.transposed(), wanted[::-1]
    X, Y = X.packed(dtype), X.empty(wanted, dtype)
    with context.lock, Loans(context) as loans:
        source, result = loans.block(X, by_columns), loans.block(Y, by_columns)
        kernel(dtype, source, result)
        if Y.gpu is None:
            lib.spry_vec_from_gpu(result.vector)
        loans.finish_with(x)
    return in_library_of(x, Y.transposed() if by_columns else Y)


class Operator(ABC):
    """The methods by which SciPy's and CuPy's solvers know a linear operator."""

    shape: tuple[int, int]
    dtype: DType

    __array_ufunc__ = None  # so that `array @ operator` comes here

    @abstractmethod
    def matvec(self, x: Array) -> Array:
        """The product with a vector, or with a block of columns."""

    @abstractmethod
    def rmatvec(self, x: Array) -> Array:
        """The product of the conjugate transpose with a vector or a block."""

    def matmat(self, X: Array) -> Array:
        """The same as `matvec`."""
        return self.matvec(X)

    def rmatmat(self, X: Array) -> Array:
        """The same as `rmatvec`."""
        return self.rmatvec(X)

    def __matmul__(self, x: Array) -> Array:
        return self.matvec(x)
