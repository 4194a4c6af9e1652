"""How arrays are borrowed: their layouts, lifetimes, streams and libraries."""

import gc

import numpy as np
import pytest
from support import assert_close, counters, poisson, random, scattered

import spry


def test_strided_operands(library):
    A, wide = scattered(8, 8), random((16, 16))
    matrix, solver, inverse = spry.Matrix(A), spry.Solver(A), np.linalg.inv(A.toarray())
    for part in (
        lambda x: x[::2, 3],
        lambda x: x[3, 5:13],
        lambda x: x[:8, 1:6:2],
        lambda x: x[:3, :8].T,
        lambda x: x.reshape(32, 8)[:3].T,
        lambda x: x[8:, 2:3],
    ):
        assert_close(library.host(matrix @ part(library.dense(wide))), A @ part(wide))
        assert_close(library.host(solver.solve(part(library.dense(wide)))), inverse @ part(wide))


def test_odd_arrays_of_numpy():
    A, x = scattered(8, 8), random(8)
    unaligned = np.frombuffer(b"-" + x.tobytes(), offset=1)
    read_only = np.frombuffer(x.tobytes())
    for odd in unaligned, read_only, x.astype(">f8"), x[::-1], np.broadcast_to(2.0, 8), list(x):
        assert_close(spry.Matrix(A) @ odd, A @ np.array(odd, float))
        assert_close(A @ spry.solve(A, odd), np.array(odd, float))


def test_lazy_views_of_pytorch(tensors):
    A, x = scattered(8, 8, np.complex128), random(8, np.complex128)
    assert_close(tensors.host(spry.Matrix(A) @ tensors.dense(x).conj()), A @ x.conj())
    one = tensors.dense(x[:1]).conj().imag  # contiguous, and negated only by a flag
    assert_close(tensors.host(spry.Matrix(poisson(1)) @ one), -4 * x[:1].imag)


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **how):
        return self.array.__dlpack__(**how)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class WithNamespace(OnlyDlpack):
    from_dlpack = classmethod(lambda cls, array: cls(array))

    def __array_namespace__(self):
        return self


def test_other_libraries_come_and_go_through_dlpack(library):
    A, x = scattered(8, 8), random(16)
    matrix, strided = spry.Matrix(A), library.dense(x)[::2]
    assert type(matrix @ WithNamespace(strided)) is WithNamespace
    y = matrix @ OnlyDlpack(strided)
    assert y.__dlpack_device__() == strided.__dlpack_device__()
    assert_close(np.array(y.tolist()), A @ x[::2])


def test_an_array_of_jax_comes_back_as_one(backend, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    device = jax.devices(None if backend == "cuda" else "cpu")[0]
    A = scattered(8, 8, np.float32)
    for b in random(8, np.float32), random((8, 3), np.float32), random((8, 1), np.float32):
        for apply in spry.Solver(A).solve, spry.preconditioner(A, "amg"):
            x = apply(jax.device_put(b, device))
            assert isinstance(x, jax.Array) and x.devices() == {device}
            assert_close(A @ np.asarray(x), b)


def test_changes_in_place_are_seen_or_have_no_effect(library):
    A, x = scattered(8, 8), random(8)
    values, columns, offsets, operand = map(library.dense, (A.data, A.indices, A.indptr, x))
    matrix = spry.Matrix.from_csr(values, columns, offsets, A.shape)
    first = matrix @ operand
    for array in values, columns, offsets, operand:
        array *= 2
    del values, columns, offsets
    gc.collect()
    assert_close(library.host(matrix @ operand), 2 * (A @ x))
    assert_close(library.host(first), A @ x)


def test_solve_sees_a_matrix_that_has_changed_in_place():
    A, b = scattered(8, 8), random(8)
    first = spry.solve(A, b)
    A.data *= 2
    assert_close(spry.solve(A, b), first / 2)


def test_device_arrays_do_not_pass_through_the_host(library):
    if not library.is_on_gpu:
        pytest.skip("these arrays are on the host")
    A, b = poisson(500), library.dense(np.ones(500**2))
    before = counters(spry.Matrix(poisson(2)))
    solver = spry.Solver(library.sparse(A), precond="jacobi")
    solver.update(library.dense(2 * A.data))
    assert_close(library.host(solver.matrix @ solver.solve(b)), np.ones(500**2))
    after = counters(solver.matrix)
    assert after.native_calls > before.native_calls
    assert after.upload_bytes - before.upload_bytes < 500**2
    assert after.download_bytes - before.download_bytes < 500**2


def test_the_producers_stream_is_honoured(library):
    """Each stream in turn has much work queued, which the other would overtake."""
    if not library.is_on_gpu:
        pytest.skip("these arrays have no stream")
    A = poisson(700)
    matrix, x = spry.Matrix(A), library.dense(np.zeros(A.shape[0]))
    ballast = library.dense(np.ones((3000, 3000)))
    for step in range(1, 4):
        library.host(matrix @ x)
        with library.side_stream():
            ballast @ ballast @ ballast
            x += 1
            first = library.host(matrix @ x)
        ballast @ ballast @ ballast
        with library.side_stream():
            second = library.host(matrix @ x)
        for y in first, second:
            assert_close(y, A @ np.full(A.shape[0], step))
