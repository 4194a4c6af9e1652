"""Lends arrays to C for the length of one call, where they lie."""

from collections.abc import Callable
from ctypes import byref, c_void_p
from math import prod
from typing import Any, TypeAlias

from ._context import Context
from ._dense import Dense
from ._errors import ArgumentError
from ._interchange import is_foreign
from ._library import lib
from ._types import TAGS, Array

Block: TypeAlias = Any  # a spry_block


class Loans:
    """Keeps its arrays alive, and their streams in order with Spry's, until its block ends.

    The context's lock must be held meanwhile.
    """

    __slots__ = ("_context", "_hand_backs", "_vectors")

    def __init__(self, context: Context) -> None:
        self._context = context
        self._vectors: list[tuple[c_void_p, Dense]] = []
        self._hand_backs: list[Callable[[], None]] = []

    def __enter__(self) -> "Loans":  # noqa: PYI034, since Python 3.10 has no Self
        return self

    def __exit__(self, *_exception: object) -> None:
        for vector, _array in self._vectors:
            lib.spry_vec_destroy(vector)
        for hand_back in self._hand_backs:
            hand_back()
        if self._context.garbage:
            self._context.sweep()

    def vector(self, packed: Dense) -> c_void_p:
        """A spry_vec of all the elements of a packed array."""
        context, vector, side = self._context, c_void_p(), lib.SPRY_ON_HOST
        if packed.gpu is not None:
            if context.backend != "cuda":
                raise ArgumentError(
                    f"the array is on a GPU, but Spry's backend is {context.backend}; "
                    "move it to the host, or see `spry info` for why the GPU is not in use"
                )
            side = lib.SPRY_ON_DEVICE
            if hand_back := packed.hand_over():
                self._hand_backs.append(hand_back)
        self._vectors.append((vector, packed))
        tag, size = TAGS[packed.dtype], prod(packed.array.shape)
        lib.spry_vec_wrap(context.pointer, tag, size, side, packed.address(), byref(vector))
        return vector

    def block(self, packed: Dense, by_columns: bool = False) -> Block:
        """A spry_block of a vector or a matrix. By columns, it is the array's transpose."""
        vector, shape = self.vector(packed), packed.array.shape
        if len(shape) == 1:
            return lib.spry_block(vector, None, shape[0], 1)
        if by_columns:
            return lib.spry_block(vector, None, shape[1], shape[0])
        return lib.spry_block(vector, None, *shape, order=lib.SPRY_ROW_MAJOR)

    def finish_with(self, x: Array) -> None:
        """Waits for the work on x, if its library knows of no order with Spry's stream."""
        if is_foreign(x):
            lib.spry_context_wait(self._context.pointer)
