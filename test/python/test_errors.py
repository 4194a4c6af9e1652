"""Bad input gets an exception that names the cause."""

import numpy as np
import pytest
from scipy import sparse
from support import poisson

import spry

A, b = poisson(2), np.ones(4)
coo, csr = spry.Matrix.from_coo, spry.Matrix.from_csr

CASES = [
    (ValueError, "unknown option 'tol'", lambda: spry.solve(A, b, tol=1)),
    (ValueError, "bad value 'magic'", lambda: spry.solve(A, b, method="magic")),
    (ValueError, "give threads to spry.Matrix", lambda: spry.solve(spry.Matrix(A), b, threads=1)),
    (ValueError, r"shape \(3,\), where \(4,\)", lambda: spry.solve(A, b[:3])),
    (ValueError, r"shape \(\)", lambda: spry.Matrix(A) @ 1.0),
    (ValueError, r"shape \(4, 1, 1\)", lambda: spry.Matrix(A) @ b.reshape(4, 1, 1)),
    (ValueError, r"x0 has shape \(3,\)", lambda: spry.solve(A, b, b[:3])),
    (ValueError, f"was given {A.nnz} entries", lambda: spry.Matrix(A).update(b)),
    (ValueError, "no solve", lambda: spry.Solver(A).report),
    (ValueError, "column index 7, outside", lambda: coo([1], [0], [7], (2, 2))),
    (ValueError, "index 4294967296", lambda: coo([1], [2**32], [0], (2, 2))),
    (ValueError, "row indices of shape", lambda: coo([1, 1], [0], [0, 1], (2, 2))),
    (ValueError, "values have shape", lambda: coo([1], [0, 1], [0, 1], (2, 2))),
    (ValueError, "row offsets of shape", lambda: csr([1], [0], [0, 1], (2, 2))),
    (ValueError, "last row offset is 9", lambda: csr([1], [0], [0, 1, 9], (2, 2))),
    (ValueError, "rows", lambda: coo([1], [0], [0], (2**40, 2))),
    (ValueError, "two dimensions", lambda: coo([1], [0], [0], (2,))),
    (ValueError, "coordinates has shape", lambda: spry.Solver(A, coordinates=b)),
    (ValueError, "only one of", lambda: spry.Solver(A, coordinates=np.eye(2), modes=b)),
    (ValueError, "3 rows", lambda: spry.Solver(A, modes=b[:3])),
    (TypeError, "float64 is given where int64", lambda: coo([1], [0.5], [0], (2, 2))),
    (TypeError, "complex128 is given where float64", lambda: spry.Matrix(A).update(1j * A.data)),
    (TypeError, "complex128 is given where float64", lambda: spry.Matrix(1j * A, dtype=float)),
    (TypeError, "such as the matrix's `data`", lambda: spry.Matrix(A).update(A)),
    (TypeError, "sparse matrix .* is needed", lambda: spry.solve(np.eye(4), b)),
    (TypeError, "toarray", lambda: spry.solve(A, A)),
    (TypeError, "computes in float32", lambda: spry.solve(A, b.astype(np.longdouble))),
    (TypeError, "computes in float32", lambda: spry.solve(A, list("abcd"))),
    (np.linalg.LinAlgError, "row 2", lambda: spry.preconditioner(sparse.diags([1.0, 0]), "ilu")),
    (OSError, "No such file", lambda: spry.read("no such file.mtx")),
]


@pytest.mark.parametrize(("kind", "message", "call"), CASES)
def test_bad_input(kind, message, call):
    with pytest.raises(kind, match=message):
        call()


def test_a_full_device(backend):
    if backend == "host":
        pytest.skip("the limit is on the device's memory")
    with pytest.raises(spry.OutOfMemoryError, match="of 1000 in use"):
        spry.Matrix(poisson(100), memory_limit=1000)


def test_a_gpus_array_is_not_read_as_the_hosts(library):
    if not library.is_on_gpu:
        pytest.skip("these arrays are on the host")
    with pytest.raises(ValueError, match="on a GPU, but Spry's backend is host"):
        spry.solve(A, library.dense(b), backend="host")
    with pytest.raises(ValueError, match="on a GPU, but Spry's backend is checked"):
        spry.Matrix(library.sparse(A), backend="checked")
