"""PyTorch's dense tensors. This module is imported only once one has been met."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._dense import Dense
from ._types import TAGS, DType

TORCH_TYPES = {dtype: getattr(torch, dtype.name) for dtype in TAGS}
NUMPY_TYPES = {
    getattr(torch, name): np.dtype(name)
    for name in ("bool", "uint8", "int8", "int16", "float16", *(dtype.name for dtype in TAGS))
} | {torch.bfloat16: np.dtype(np.float16)}  # which NumPy lacks, and which is promoted alike


class TorchArray(Dense):
    __slots__ = ()

    def __init__(self, tensor: torch.Tensor) -> None:
        if tensor.layout != torch.strided or not (tensor.is_cuda or tensor.is_cpu):
            raise TypeError(
                f"a dense CPU or CUDA tensor is needed, not {tensor.layout} on {tensor.device}"
            )
        if tensor.dtype not in NUMPY_TYPES:
            raise TypeError(f"Spry takes no tensor of {tensor.dtype}")
        self.array, self.dtype = tensor, NUMPY_TYPES[tensor.dtype]
        self.gpu = tensor.get_device() if tensor.is_cuda else None

    def address(self) -> int:
        return int(self.array.data_ptr())

    def is_packed(self) -> bool:
        tensor = self.array
        return tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg()

    def copy(self, dtype: DType) -> Dense:
        copy = self.empty(self.array.shape, dtype)
        copy.array.copy_(self.array.detach())
        return copy

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Dense:
        return TorchArray(self.array.new_empty(shape, dtype=TORCH_TYPES[dtype]))

    def on_host(self) -> NDArray[Any]:
        return np.asarray(self.array.numpy(force=True))

    def hand_over(self) -> Callable[[], None] | None:
        # The public current_stream takes a third of a whole call's time.
        if self.gpu is None or not torch._C._cuda_getCurrentRawStream(self.gpu):
            return None
        own, default = torch.cuda.current_stream(self.gpu), torch.cuda.default_stream(self.gpu)
        default.wait_stream(own)
        return lambda: own.wait_stream(default)
