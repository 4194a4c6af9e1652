"""One interface to the dense arrays of NumPy, CuPy and PyTorch."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._types import Array, DType


class Dense(ABC):
    """An array, with what Spry must know of it. Each library has a subclass."""

    __slots__ = ("array", "dtype", "gpu")

    array: Array
    dtype: DType
    gpu: int | None  # None on the host

    @abstractmethod
    def __init__(self, array: Array) -> None: ...

    @abstractmethod
    def address(self) -> int: ...

    @abstractmethod
    def is_packed(self) -> bool:
        """Whether C can read it in place, row by row."""

    @abstractmethod
    def copy(self, dtype: DType) -> "Dense":
        """A packed copy, on the same device."""

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: DType) -> "Dense":
        """A packed array of the same library, on the same device."""

    @abstractmethod
    def on_host(self) -> NDArray[Any]: ...

    def hand_over(self) -> Callable[[], None] | None:
        """Has the default stream wait for the library's own. Returns what does the reverse."""
        return None

    def transposed(self) -> "Dense":
        return type(self)(self.array.T)

    def packed(self, dtype: DType) -> "Dense":
        """Itself if it is packed and has that type, and otherwise a copy."""
        if self.dtype == dtype and self.is_packed():
            return self
        if not np.can_cast(self.dtype, dtype, "same_kind") and 0 not in self.array.shape:
            raise TypeError(f"an array of {self.dtype} is given where {dtype} is needed")
        return self.copy(dtype)


class NumpyArray(Dense):
    __slots__ = ()

    def __init__(self, array: NDArray[Any]) -> None:
        self.array, self.dtype, self.gpu = array, array.dtype, None

    def address(self) -> int:
        return int(self.array.ctypes.data)

    def is_packed(self) -> bool:
        flags = self.array.flags
        return bool(flags.c_contiguous and flags.aligned)

    def copy(self, dtype: DType) -> Dense:
        return NumpyArray(self.array.astype(dtype, order="C"))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Dense:
        return NumpyArray(np.empty(shape, dtype))

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.array)
