"""Solving A x = b."""

from contextlib import suppress
from ctypes import POINTER, byref, c_double, c_int64
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import Handle
from ._errors import ArgumentError, Error
from ._hints import Hints
from ._interchange import dense, refuse_gradient
from ._interrupts import solve_interruptibly
from ._library import lib
from ._loans import Block, Loans
from ._matrix import Matrix, as_matrix
from ._operator import apply
from ._options import Option, split
from ._report import ConvergenceError, Report, report_of
from ._set_ups import SetUps
from ._types import Array, DType, Sparse, promoted


class Solver:
    """A method and a preconditioner, set up once for many right-hand sides and new values.

    A is a `Matrix`, or what makes one. The other keywords are Spry's options, such as
    `precond="amg"` or `rtol=1e-10`. An inner solver's are a dict: `coarse={"method": "cg"}`.

    Args:
        dtype: The type of the right-hand sides to set up for, if that is wider than A's.
        coordinates: A row for each mesh node, from which multigrid finds the rigid motions.
        modes: Columns that A nearly annihilates, on nodes of `block_size` unknowns.
        fields: Each row's field, from 0, for `precond="fieldsplit"`.
        null_vectors: Columns that span the null space of a singular A.
        schur_matrix: An approximate Schur complement, for `precond="fieldsplit"`.
        precond_matrix: A matrix to build the preconditioner from, in place of A.
    """

    def __init__(
        self,
        A: Matrix | Sparse,
        *,
        dtype: DTypeLike | None = None,
        coordinates: Array | None = None,
        modes: Array | None = None,
        fields: Array | None = None,
        null_vectors: Array | None = None,
        schur_matrix: Matrix | Sparse | None = None,
        precond_matrix: Matrix | Sparse | None = None,
        **options: Option,
    ) -> None:
        of_context, own = split(options)
        self.matrix = matrix = as_matrix(A, of_context)
        hints = Hints(
            matrix, own, coordinates, modes, fields, null_vectors, schur_matrix, precond_matrix
        )
        self._dtype = promoted(hints.dtype, matrix.dtype if dtype is None else np.dtype(dtype))
        self._set_ups = SetUps(matrix, hints, own)
        self._lock = matrix._context.lock
        self._reports: Any = ()
        with self._lock:
            self._latest = self._set_ups.solver(self._dtype)

    def update(self, values: Array) -> None:
        """Gives the matrix new values. The next solve reuses the work on its pattern."""
        self.matrix.update(values)

    def solve(self, b: Array, x0: Array | None = None, *, adjoint: bool = False) -> Array:
        """Solves for a vector or for each column of a block, from the guess x0 or from zero.

        With `adjoint`, it takes A's conjugate transpose. x is in b's library and on its device.

        Raises:
            ConvergenceError: If a column has not converged.
        """
        if not (self.matrix._storage.tracker or getattr(b, "requires_grad", False)):
            return self._solve(b, x0, adjoint)
        from ._autograd import differentiate

        A = self.matrix.H if adjoint else self.matrix
        if A.shape[0] != A.shape[1]:
            refuse_gradient("a least-squares solve", b, A._tracked_values())
        forward = partial(self._solve, x0=x0, adjoint=adjoint)
        return differentiate(A, b, forward, partial(self.solve, adjoint=not adjoint), is_solve=True)

    def _solve(self, b: Array, x0: Array | None, adjoint: bool) -> Array:
        def kernel(dtype: DType, B: Block, X: Block) -> None:
            if not adjoint:
                return self._run(self._set_ups.solver(dtype), dtype, B, X, x0)
            with suppress(Error):  # some preconditioners have no adjoint
                self._run(self._set_ups.adjoint_solver(dtype, afresh=False), dtype, B, X, x0)
                if self._has_converged():
                    return None
            return self._run(self._set_ups.adjoint_solver(dtype, afresh=True), dtype, B, X, x0)

        A = self.matrix
        with self._lock:
            x = apply(kernel, A._context, A.shape if adjoint else A.shape[::-1], self._dtype, b)
            if not self._has_converged():
                raise ConvergenceError(x, self.report, self.notes)
        return x

    def _run(self, solver: Handle, dtype: DType, B: Block, X: Block, x0: Array | None) -> None:
        if self.matrix._storage.stays_on_host and lib.spry_vec_state(X.vector) == lib.SPRY_HOST:
            lib.spry_vec_place(X.vector, lib.SPRY_HOST_ONLY)
        if x0 is None:
            lib.spry_vec_fill(X.vector, 0.0)
        else:
            _load_guess(solver, x0, dtype, X)
        reports = (lib.spry_report * X.cols)()
        self._latest, self._reports = solver, ()
        solve_interruptibly(solver, B, X, reports)
        self._reports = reports

    def _has_converged(self) -> bool:
        return all(report.converged for report in self._reports)

    @property
    def reports(self) -> list[Report]:
        """How the latest solve went, for each column."""
        with self._lock:
            return [report_of(raw, self._latest) for raw in self._reports]

    @property
    def report(self) -> Report:
        """How the latest solve went, for its worst column."""
        with self._lock:
            return report_of(self._reports[self._worst_column()], self._latest)

    @property
    def histories(self) -> list[NDArray[np.float64]]:
        """For each column of the latest solve, the residual over |b| from the guess's on."""
        with self._lock:
            return [self._history(column) for column in range(len(self._reports))]

    @property
    def history(self) -> NDArray[np.float64]:
        """The residuals of the column that `report` describes."""
        with self._lock:
            return self._history(self._worst_column())

    @property
    def notes(self) -> str:
        """What the solver has chosen and why, and what to try after a failure, a line each."""
        with self._lock:
            return str(lib.spry_solver_notes(self._latest).decode())

    def _worst_column(self) -> int:
        faults = [(not report.converged, report.error) for report in self._reports]
        if not faults:
            raise ArgumentError("no solve has run to its end")
        return faults.index(max(faults))

    def _history(self, column: int) -> NDArray[np.float64]:
        count, residuals = c_int64(), POINTER(c_double)()
        lib.spry_solver_history(self._latest, column, byref(count), byref(residuals))
        return np.array(residuals[: count.value], np.float64)


def _load_guess(solver: Handle, x0: Array, dtype: DType, X: Block) -> None:
    guess = dense(x0)
    shape = tuple(guess.array.shape)
    if shape != (X.rows, X.cols) and (shape, X.cols) != ((X.rows,), 1):
        raise ArgumentError(f"x0 has shape {shape}, but x has {X.rows} rows and {X.cols} columns")
    if len(shape) == 2 and X.order == lib.SPRY_COLUMN_MAJOR:
        guess = guess.transposed()
    with Loans(solver.context) as loans:
        lib.spry_vec_copy(loans.vector(guess.packed(dtype)), X.vector)


def solve(A: Matrix | Sparse, b: Array, x0: Array | None = None, **keywords: Any) -> Array:
    """Solves A x = b, with the keywords of `Solver`. x is in b's library and on its device.

    In PyTorch, x is differentiable in b and in A's values.

    Raises:
        ConvergenceError: If the solve stops short of its tolerance.
    """
    of_context, own = split(keywords)
    given = dense(b)
    arguments: dict[str, Any] = {"dtype": given.dtype, **own}
    return Solver(as_matrix(A, of_context, given.gpu), **arguments).solve(b, x0)
