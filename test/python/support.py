"""Systems to solve, and one face for each array library."""

import ctypes

import numpy as np
import pytest
from scipy import sparse

from spry._library import lib

TYPES = [np.float32, np.float64, np.complex64, np.complex128]

_gpus = ctypes.c_int64()
lib.spry_gpu_count(ctypes.byref(_gpus))
HAS_GPU = _gpus.value > 0


def random(shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def scattered(rows, cols, dtype=np.float64):
    """With no symmetry of pattern or values, and a diagonal that dominates."""
    values = random((rows, cols), dtype) * (random((rows, cols), seed=1) > 0.5)
    return sparse.csr_array(values + (2 + cols / 4) * np.eye(rows, cols), dtype=dtype)


def poisson(side, wind=0.0):
    line = sparse.diags([-1 - wind, 2 + wind, -1.0], [-1, 0, 1], (side, side))
    return sparse.csr_array(sparse.kronsum(line, line))


def assert_close(got, wanted):
    """In type, shape and value."""
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    tolerance = 1e-4 if np.finfo(wanted.dtype).bits == 32 else 1e-7
    assert np.linalg.norm(got - wanted) <= tolerance * np.linalg.norm(wanted)


def counters(matrix):
    totals = lib.spry_counters()
    lib.spry_context_counters(matrix._context.pointer, ctypes.byref(totals))
    return totals


class Numpy:
    is_on_gpu = False
    dense = staticmethod(np.array)

    def sparse(self, A):
        return A.copy()

    def host(self, x):
        assert type(x) is np.ndarray
        return x


class Cupy:
    is_on_gpu = True

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.dense = self.cupy.array

    def sparse(self, A):
        import cupyx.scipy.sparse

        return getattr(cupyx.scipy.sparse, f"{A.format}_matrix")(A)

    def host(self, x):
        assert type(x) is self.cupy.ndarray
        return x.get()

    def side_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)


class TorchCpu:
    is_on_gpu, device = False, "cpu"

    def __init__(self):
        self.torch = pytest.importorskip("torch")
        if self.is_on_gpu and not self.torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")

    def dense(self, x):
        return self.torch.from_numpy(np.array(x)).to(self.device)

    def sparse(self, A):
        if A.format == "coo":
            indices = self.dense(np.array([A.row, A.col], np.int64))
            return self.torch.sparse_coo_tensor(indices, self.dense(A.data), A.shape)
        indices = (self.dense(part.astype(np.int64)) for part in (A.indptr, A.indices))
        make = getattr(self.torch, f"sparse_{A.format}_tensor")
        return make(*indices, self.dense(A.data), A.shape)

    def host(self, x):
        assert x.device.type == self.device
        return x.numpy(force=True)


class TorchCuda(TorchCpu):
    is_on_gpu, device = True, "cuda"

    def side_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())


LIBRARIES = {"numpy": Numpy, "cupy": Cupy, "torch_cpu": TorchCpu, "torch_cuda": TorchCuda}
