"""Making a matrix, and its products."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import gmres
from support import TYPES, assert_close, random, scattered

import spry


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_format_of_scipy(format, kind):
    A, x = getattr(sparse, f"{format}_{kind}")(scattered(12, 8)), random(8)
    assert_close(spry.Matrix(A) @ x, A @ x)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_new_values_come_in_the_order_of_the_first(library, format):
    A, x = scattered(12, 8).asformat(format), random(8)
    matrix = spry.Matrix(library.sparse(A))
    assert_close(matrix @ x, A @ x)
    A.data = random(A.nnz, seed=5)
    matrix.update(library.dense(A.data))
    assert_close(matrix @ x, A @ x)


def test_repeats_are_added_in_any_order(library):
    rows, columns = library.dense([1, 0, 1, 1]), library.dense([1, 1, 0, 1])
    A = spry.Matrix.from_coo(library.dense([1, 2, 3, 4]), rows, columns, (2, 2))
    assert (A.nnz, A.dtype, A.to_scipy().toarray().tolist()) == (3, np.float64, [[0, 2], [3, 5]])
    A.update([10, 20, 30, 40])
    assert A.to_scipy().toarray().tolist() == [[0, 20], [30, 50]]
    B = spry.Matrix.from_csr(library.dense([1, 2, 3, 4]), columns, library.dense([0, 1, 4]), (2, 2))
    assert B.to_scipy().toarray().tolist() == [[0, 1], [3, 6]]


@pytest.mark.parametrize("dtype", TYPES)
def test_views_transpose_and_follow_new_values(library, dtype):
    A = scattered(12, 8, dtype)
    matrix = spry.Matrix(library.sparse(A))
    views = matrix, matrix.T, matrix.H, matrix.T.H, matrix.H.H
    for _ in range(2):
        for view, wanted in zip(views, (A, A.T, A.T.conj(), A.conj(), A), strict=True):
            for columns in (), (1,), (3,):
                x = random((wanted.shape[1], *columns), dtype)
                assert_close(library.host(view @ library.dense(x)), wanted @ x)
                y = random((*columns, wanted.shape[0]), dtype)
                assert_close(library.host(library.dense(y) @ view), y @ wanted.toarray())
        A.data = random(A.nnz, dtype, seed=7)
        matrix.update(library.dense(A.data))


@pytest.mark.parametrize("of_x", [*TYPES, np.float16, np.int8, np.int64, bool])
def test_types_are_promoted_as_numpy_would(library, of_x):
    x = (3 * random(8, np.result_type(of_x, np.float32))).astype(of_x)
    for of_A in TYPES:
        A = scattered(12, 8, of_A)
        assert_close(library.host(spry.Matrix(A) @ library.dense(x)), A.toarray() @ x)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 3)])
def test_no_entries(library, shape):
    A = spry.Matrix(library.sparse(sparse.coo_array(shape)))
    for columns in (), (0,), (2,):
        y = library.host(A @ library.dense(np.ones((shape[1], *columns))))
        assert_close(y, np.zeros((shape[0], *columns)))


@pytest.mark.parametrize("dtype", TYPES)
def test_triangular_solves(library, dtype):
    A, b = scattered(9, 9, dtype), random((9, 2), dtype)
    matrix, full = spry.Matrix(A), A.toarray()
    cases = [
        (matrix, {}, np.tril(full)),
        (matrix, {"lower": False}, np.triu(full)),
        (matrix.H, {"unit_diagonal": True}, np.tril(full.T.conj(), -1) + np.eye(9, dtype=dtype)),
    ]
    for view, how, triangle in cases:
        x = view.solve_triangular(library.dense(b), **how)
        assert_close(library.host(x), np.linalg.solve(triangle, b))


def test_scaling_makes_a_new_matrix(library):
    A, left, right = scattered(6, 4, np.float32), random(4, np.float32), random(6, np.complex128)
    matrix, full = spry.Matrix(A), A.toarray()
    scaled = matrix.T.scaled(2, left=library.dense(left), right=library.dense(right))
    assert_close(scaled.to_scipy().toarray(), 2 * left[:, None] * full.T.astype(float) * right)
    for scale in lambda B: 2j * B, lambda B: np.float32(3) * B, lambda B: B / 4, lambda B: -B:
        assert_close(scale(matrix).to_scipy().toarray(), scale(full))
    assert_close(matrix.to_scipy().toarray(), full)
    with pytest.raises(ValueError, match="scaled matrix takes no new values"):
        scaled.update(A.data)


def test_the_state_flag(backend):
    A = spry.Matrix(scattered(5, 5))
    assert (A.backend, A.state) == (backend, "sync" if backend == "host" else "dev")
    A.from_gpu()
    A.to_gpu()
    assert A.state == "sync"
    assert f"(5, 5) with {A.nnz} entries of float64" in repr(A)


def test_scipy_takes_it_for_an_operator():
    A, b = scattered(20, 20), random(20)
    x, info = gmres(spry.Matrix(A), b)
    assert info == 0 and np.linalg.norm(A @ x - b) < 1e-4
