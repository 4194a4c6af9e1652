"""A preconditioner as one of SciPy's operators, which takes a while to import."""

from typing import TYPE_CHECKING, Any

from ._hints import Hints
from ._matrix import Matrix
from ._options import Options
from ._preconditioner import Preconditioner

if TYPE_CHECKING:
    LinearOperator: Any  # whose signatures take only NumPy's arrays
else:
    from scipy.sparse.linalg import LinearOperator


class ScipyPreconditioner(Preconditioner, LinearOperator):  # type: ignore[misc]
    """Spry's products come first, since SciPy's would turn a GPU's array into NumPy's."""

    def __init__(self, matrix: Matrix, hints: Hints, options: Options) -> None:
        Preconditioner.__init__(self, matrix, hints, options)
        LinearOperator.__init__(self, self.dtype, self.shape)

    def __matmul__(self, x: Any) -> Any:
        return self.dot(x) if isinstance(x, LinearOperator) else self.matvec(x)

    _matvec = _matmat = Preconditioner.matvec
    _rmatvec = _rmatmat = Preconditioner.rmatvec
