"""The solvers and preconditioners in C that stand behind one in Python."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ._context import Handle
from ._hints import Hints
from ._library import lib
from ._matrix import Matrix
from ._options import Options, words
from ._types import TAGS, DType

SINGLE_RTOL = 1e-5  # C's default lies below the rounding errors of single precision

Sources: TypeAlias = tuple[Handle | int, ...]


class SetUps:
    """There is one for each type that operands are promoted to, and one more for the adjoint.

    C keeps those on the matrix itself up to date. Those on its copies are made again with them.
    The context's lock must be held.
    """

    def __init__(self, matrix: Matrix, hints: Hints, options: Options) -> None:
        self._matrix, self._hints, self._options = matrix, hints, options
        self._context = matrix._context
        self._made: dict[tuple[DType, bool], tuple[Sources, Handle]] = {}

    def preconditioner(self, dtype: DType) -> Handle:
        sources = self._sources(dtype)

        def make() -> Handle:
            self._hints.give_to_matrix(sources[0], dtype, adjoint=False)
            options = words(self._options).encode()
            return self._context.make_matrix(lib.spry_precond_create, sources[0], options)

        handle = self._kept((dtype, False), sources, make)
        lib.spry_precond_update(handle)
        return handle

    def solver(self, dtype: DType) -> Handle:
        return self._kept((dtype, False), self._sources(dtype), lambda: self._fresh(dtype, False))

    def adjoint_solver(self, dtype: DType, *, afresh: bool) -> Handle:
        """It takes the adjoint of the first solver's preconditioner, unless it is made `afresh`."""
        M = lib.spry_solver_precond(self.solver(dtype))
        sources = (*self._sources(dtype, adjoint=True), *self._sources(dtype), M)
        if afresh:
            self._made[dtype, True] = sources, self._fresh(dtype, adjoint=True)
        return self._kept((dtype, True), sources, lambda: self._borrowing(dtype, M))

    def _kept(
        self, key: tuple[DType, bool], sources: Sources, make: Callable[[], Handle]
    ) -> Handle:
        if key not in self._made or self._made[key][0] != sources:
            self._made.pop(key, None)  # first, to spare memory
            self._made[key] = sources, make()
        return self._made[key][1]

    def _sources(self, dtype: DType, adjoint: bool = False) -> tuple[Handle, ...]:
        """A, and then the matrix that the preconditioner is built from, if that is another."""
        matrices = filter(None, (self._matrix, self._hints.precond_matrix))
        return tuple([(A.H if adjoint else A)._handle(dtype) for A in matrices])

    def _fresh(self, dtype: DType, adjoint: bool) -> Handle:
        sources = self._sources(dtype, adjoint)
        self._hints.give_to_matrix(sources[-1], dtype, adjoint)
        create = lib.spry_solver_create_from
        return self._solver(create, sources[0], sources[-1], dtype, self._options)

    def _borrowing(self, dtype: DType, M: int | None) -> Handle:
        if not M or lib.spry_mat_type(M) != TAGS[dtype]:  # as under precision=mixed
            return self._fresh(dtype, adjoint=True)
        lib.spry_precond_update(M)
        adjoint = self._context.make_matrix(lib.spry_mat_transpose, lib.SPRY_OP_H, M)
        A, options = self._matrix.H._handle(dtype), {**self._options, "precond": None}
        return self._solver(lib.spry_solver_create_with, A, adjoint, dtype, options)

    def _solver(
        self, create: Callable[..., None], A: Handle, M: Handle, dtype: DType, options: Options
    ) -> Handle:
        if np.finfo(dtype).bits == 32 and " rtol=" not in f" {self._context.options}":
            options = {"rtol": SINGLE_RTOL, **options}
        handle = self._context.make(create, lib.spry_solver_destroy, A, M, words(options).encode())
        self._hints.give_to_solver(handle, dtype)
        return handle
