"""CuPy's arrays. This module is imported only once one has been met."""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ._dense import Dense
from ._types import DType


class CupyArray(Dense):
    __slots__ = ()

    gpu: int

    def __init__(self, array: cupy.ndarray) -> None:
        self.array, self.dtype, self.gpu = array, array.dtype, array.data.device_id

    def address(self) -> int:
        return int(self.array.data.ptr)

    def is_packed(self) -> bool:
        return bool(self.array.flags.c_contiguous)

    def copy(self, dtype: DType) -> Dense:
        with self.array.device:
            return CupyArray(self.array.astype(dtype, order="C"))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Dense:
        with self.array.device:
            return CupyArray(cupy.ndarray(shape, dtype))

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.array.get())

    def hand_over(self) -> Callable[[], None] | None:
        own, default = cupy.cuda.get_current_stream(self.gpu), cupy.cuda.Stream.null
        if not own.ptr:
            return None

        def order(earlier: cupy.cuda.Stream, later: cupy.cuda.Stream) -> None:
            with self.array.device:
                later.wait_event(earlier.record())

        order(own, default)
        return lambda: order(default, own)
