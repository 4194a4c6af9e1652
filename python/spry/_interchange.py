"""Finds the library of an array. Those of other libraries come and go through DLPack."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from ._dense import Dense, NumpyArray
from ._types import Array

DLPACK_HOST_MEMORY = 1, 3  # ordinary, and pinned


def dense(x: Array) -> Dense:
    """Any array or sequence of numbers. An array is not copied."""
    kind: type = type(x)
    return _adapter(kind)(x)


def belongs_to(kind: type, library: str, name: str) -> bool:
    """Whether a type derives from a library's, which it cannot if nobody has imported that."""
    return library in sys.modules and issubclass(kind, getattr(sys.modules[library], name))


@cache
def _adapter(kind: type) -> Callable[[Array], Dense]:
    if kind is np.ndarray:
        return NumpyArray
    if belongs_to(kind, "cupy", "ndarray"):
        from ._cupy import CupyArray

        return CupyArray
    if belongs_to(kind, "torch", "Tensor"):
        from ._torch import TorchArray

        return TorchArray
    if hasattr(kind, "tocoo"):
        raise TypeError(f"a dense array is needed, not a {kind.__name__}; call its toarray()")
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray):
        return _from_dlpack
    return lambda x: NumpyArray(np.asarray(x))


def _from_dlpack(x: Array) -> Dense:
    """On a GPU, casts and strided copies need a library that has kernels for them."""
    if x.__dlpack_device__()[0] in DLPACK_HOST_MEMORY:
        return NumpyArray(np.from_dlpack(x))
    for library in "cupy", "torch":
        if find_spec(library):
            return dense(import_module(library).from_dlpack(x))
    raise TypeError(f"install CuPy or PyTorch, through which Spry takes a GPU's {type(x).__name__}")


def refuse_gradient(operation: str, *operands: Array) -> None:
    """Else a loss would lack this part of its gradient, and nobody would know."""
    is_wanted = any(getattr(operand, "requires_grad", False) for operand in operands)
    if is_wanted and sys.modules["torch"].is_grad_enabled():
        raise NotImplementedError(
            f"Spry does not differentiate {operation}; detach the tensor, or use torch.no_grad()"
        )


def is_foreign(x: Array) -> bool:
    """Whether x comes through DLPack."""
    kind: type = type(x)
    return _adapter(kind) is _from_dlpack


def in_library_of(x: Array, result: Dense) -> Array:
    """Hands a result to the library that x came from, if that is known."""
    if is_foreign(x) and hasattr(x, "__array_namespace__"):
        return x.__array_namespace__().from_dlpack(result.array)
    return result.array
